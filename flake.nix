{
  description = "The agent sidebar for Zellij, with the Zellij that it is tested on";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      manifest = builtins.fromTOML (builtins.readFile ./Cargo.toml);

      # The published crate has Zellij's own plugins prebuilt, and a Cargo.lock that pins all the rest.
      zellijVersion = "0.45.1";
      zellijSource = builtins.fetchTarball {
        url = "https://static.crates.io/crates/zellij/zellij-${zellijVersion}.crate";
        sha256 = "sha256-WKwI493DjSig9f+nRJu0YHNVKb9dwr0lIvVAvWawa8k=";
      };

      packagesFor = pkgs: rec {
        zellij = pkgs.rustPlatform.buildRustPackage {
          pname = "zellij";
          version = zellijVersion;
          src = zellijSource;
          cargoLock.lockFile = "${zellijSource}/Cargo.lock";
          # It builds its own curl and OpenSSL.
          nativeBuildInputs = [ pkgs.perl pkgs.pkg-config ];
          buildInputs = [ pkgs.zlib ];
          doCheck = false;
          meta = {
            license = lib.licenses.mit;
            mainProgram = "zellij";
          };
        };

        zentry = pkgs.rustPlatform.buildRustPackage {
          pname = "zentry";
          inherit (manifest.workspace.package) version;
          src = self;
          cargoLock.lockFile = ./Cargo.lock;
          nativeBuildInputs = [ pkgs.installShellFiles pkgs.makeWrapper ];
          # The tests need terminals, real agents and a browser: see scripts/test.
          doCheck = false;
          postInstall = ''
            $out/bin/zentry man > zentry.1
            installManPage zentry.1
            for kind in bash fish zsh; do
              $out/bin/zentry completions $kind > zentry.$kind
            done
            installShellCompletion zentry.bash zentry.fish zentry.zsh
            # On PATH and not in ZENTRY_ZELLIJ, so that `zellij` in a pane is this one too.
            wrapProgram $out/bin/zentry --prefix PATH : ${lib.makeBinPath [ zellij ]} --suffix PATH : $out/bin
          '';
          meta = {
            inherit (manifest.package) description;
            license = [ lib.licenses.mit lib.licenses.asl20 ];
            mainProgram = "zentry";
          };
        };

        default = zentry;
      };
    in
    {
      packages = lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (system: packagesFor nixpkgs.legacyPackages.${system});
    };
}
