;; The least that a sidebar can be: it declines the focus, hears of nothing and draws LINES fixed lines.
(module
  (import "zellij" "host_run_plugin_command" (func $run))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  ;; Where the text is and its length, then the text: SetSelectable(false).
  (data (i32.const 0) "\08\00\00\00\0b\00\00\00[8,2,32,0]\n")
  (data (i32.const 64) "\48\00\00\00\25\00\00\00\1b[2;32m * claude \1b[0m a fixed topic\0d\0a")
  (func (export "_start"))
  (func (export "load")
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 32)))
    (call $run))
  (func (export "update") (result i32) (i32.const 0))
  (func (export "pipe") (result i32) (i32.const 0))
  (func (export "render") (param i32 i32) (local $drawn i32)
    (loop $next
      (if (i32.lt_u (local.get $drawn) (i32.const LINES))
        (then
          (drop (call $write (i32.const 1) (i32.const 64) (i32.const 1) (i32.const 32)))
          (local.set $drawn (i32.add (local.get $drawn) (i32.const 1)))
          (br $next))))))
