;; The least that a sidebar can be: it declines the focus, hears of nothing and draws nothing.
(module
  (import "zellij" "host_run_plugin_command" (func $run))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  ;; Where the text is and its length, then the text: SetSelectable(false).
  (data (i32.const 0) "\08\00\00\00\0b\00\00\00[8,2,32,0]\n")
  (func (export "_start"))
  (func (export "load")
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 32)))
    (call $run))
  (func (export "update") (result i32) (i32.const 0))
  (func (export "pipe") (result i32) (i32.const 0))
  (func (export "render") (param i32 i32)))
