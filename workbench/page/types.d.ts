// What the page and the engine say to each other. The other side is in ../src.

type Fault = { line: number | null; cause: string };
type Answer<T> = { value: T; fault?: undefined } | { fault: Fault; value?: undefined };

type About = {
  manifests: { agent: string; text: string }[];
  example: string;
  largestRecording: number;
  largestText: number;
  step: number;
};
type Loaded = { end: number; agent: string | null; isBlank: boolean };

type Draft = { name: string; text: string; onTop: boolean };
type Subject = { kind: "recording"; at: number } | { kind: "screen"; title: string; text: string; before: string };
type Chosen = { kind: "rule" | "region"; name: string };

type Change = { time: number; state: string | null; rule: string | null; detail: string | null };
type Piece = { text: string; mark: "plain" | "region" | "found" | "forbidden" };
type Cell = { text: string; colour: number | null; bold: boolean; faint: boolean };
type Standing = { id: string; state: string; priority: number; passes: boolean; why: string };
type View = {
  agent: string;
  isGeneric: boolean;
  chosen: Chosen | null;
  columns: number;
  changes: Change[];
  shipped: Change[] | null;
  moment: { title: string; text: string; state: string | null; rule: string | null; detail: string | null };
  title: Piece[];
  screen: Piece[];
  rules: Standing[];
  regions: { name: string; present: boolean }[];
  sidebar: Cell[][];
};

type Call =
  | { method: "start"; wasm: Uint8Array<ArrayBuffer> }
  | { method: "decode"; bytes: Uint8Array }
  | { method: "load"; bytes: Uint8Array }
  | { method: "view"; draft: Draft; subject: Subject; chosen: Chosen | null };
type Results = { start: About; decode: string; load: Loaded; view: View };
