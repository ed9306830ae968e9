//! macOS, through libproc. sysinfo lists every process for each question here, so it serves only for the whole table.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use libc::{c_char, c_int, c_void};

use super::{Description, Stat, System, ZellijDirs, procargs};
use crate::paths;

const NO_TERMINAL: u32 = u32::MAX;

// From `sys/proc_info.h`, where the libc crate lacks them.
const PROC_FLAG_EXEC: u32 = 0x4000;
const PROC_PIDFDVNODEPATHINFO: c_int = 2;
const PROC_PIDFDSOCKETINFO: c_int = 3;
const SOCKINFO_TCP: i32 = 2;
const TSI_S_LISTEN: i32 = 1;
const INI_IPV4: u8 = 1;

/// `vnode_fdinfowithpath`
#[repr(C)]
struct OpenFile {
    _file: [u64; 3],
    vnode: libc::vnode_info_path,
}

/// `socket_fdinfo`, as it is laid out for TCP.
#[repr(C)]
struct OpenSocket {
    _file_and_socket: [u64; 32],
    kind: i32,
    _reserved_and_foreign_port: [i32; 2],
    local_port: i32,
    _counts: [u64; 2],
    versions: u8,
    _addresses: [u8; 55],
    state: i32,
    _rest: [u8; 444],
}

const _: () = assert!(size_of::<OpenFile>() == 1200 && size_of::<OpenSocket>() == 792);

pub struct MacOs;

/// Has `call` fill a `T`, and takes it if all its bytes were written.
///
/// # Safety
/// Any bytes must make a valid `T`, and `call` must write no more than the size that it is given.
unsafe fn filled<T>(call: impl FnOnce(*mut c_void, c_int) -> c_int) -> Option<T> {
    // SAFETY: zeros make a valid `T`, as the caller has promised.
    let mut value: T = unsafe { std::mem::zeroed() };
    let size = size_of::<T>() as c_int;
    (call((&raw mut value).cast(), size) == size).then_some(value)
}

fn info(pid: u32) -> Option<libc::proc_bsdinfo> {
    // SAFETY: the struct is plain integers, and the kernel writes at most `size` bytes.
    let info = unsafe { filled(|to, size| libc::proc_pidinfo(pid as c_int, libc::PROC_PIDTBSDINFO, 0, to, size)) };
    info.filter(|info: &libc::proc_bsdinfo| info.pbi_status != libc::SZOMB)
}

fn until_nul(text: &[c_char]) -> OsString {
    OsString::from_vec(text.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect())
}

fn path(text: &[c_char]) -> Option<PathBuf> {
    Some(PathBuf::from(until_nul(text))).filter(|path| path.is_absolute())
}

fn exe(pid: u32) -> Option<PathBuf> {
    let mut buffer = [0; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the kernel writes at most the buffer's length.
    unsafe { libc::proc_pidpath(pid as c_int, buffer.as_mut_ptr().cast(), buffer.len() as u32) };
    path(&buffer)
}

fn cwd(pid: u32) -> Option<PathBuf> {
    // SAFETY: the struct is plain integers, and the kernel writes at most `size` bytes.
    let folders: libc::proc_vnodepathinfo =
        unsafe { filled(|to, size| libc::proc_pidinfo(pid as c_int, libc::PROC_PIDVNODEPATHINFO, 0, to, size)) }?;
    path(folders.pvi_cdir.vip_path.as_flattened())
}

fn procargs(pid: u32) -> Vec<u8> {
    let (mut name, mut size) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int], 0);
    // SAFETY: with no buffer, the kernel writes only the size that one needs.
    unsafe { libc::sysctl(name.as_mut_ptr(), 3, null_mut(), &raw mut size, null_mut(), 0) };
    // Given too little room the kernel returns the end of the strings, and an `exec` may lengthen them meanwhile.
    size = (size + 4096).min(1 << 20);
    let mut buffer = vec![0u8; size];
    // SAFETY: the kernel writes at most `size` bytes.
    let status =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &raw mut size, null_mut(), 0) };
    buffer.truncate(if status == 0 { size } else { 0 });
    buffer
}

fn descriptors(pid: u32, kind: c_int) -> impl Iterator<Item = c_int> {
    let room = info(pid).map_or(0, |info| info.pbi_nfiles as usize);
    let mut listed = vec![libc::proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; room];
    let size = size_of_val(listed.as_slice()) as c_int;
    // SAFETY: the kernel writes at most `size` bytes.
    let written =
        unsafe { libc::proc_pidinfo(pid as c_int, libc::PROC_PIDLISTFDS, 0, listed.as_mut_ptr().cast(), size) };
    listed.truncate(usize::try_from(written).unwrap_or(0) / size_of::<libc::proc_fdinfo>());
    listed.into_iter().filter(move |listed| listed.proc_fdtype == kind as u32).map(|listed| listed.proc_fd)
}

impl System for MacOs {
    fn stat(&self, pid: u32) -> Option<Stat> {
        let info = info(pid)?;
        Some(Stat {
            parent: info.pbi_ppid,
            group: info.pbi_pgid,
            foreground: (info.e_tdev != NO_TERMINAL).then_some(info.e_tpgid),
            stopped: info.pbi_status == libc::SSTOP,
            is_fork: info.pbi_flags & PROC_FLAG_EXEC == 0,
            start: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        })
    }

    fn children(&self, pid: u32) -> Vec<u32> {
        let mut pids = [0u32; 1024];
        let size = size_of_val(&pids) as c_int;
        // SAFETY: the kernel writes at most `size` bytes.
        let count = unsafe { libc::proc_listchildpids(pid as libc::pid_t, pids.as_mut_ptr().cast(), size) };
        match usize::try_from(count) {
            Ok(count) if count < pids.len() => pids[..count].to_vec(),
            _ => super::children_from_table(pid),
        }
    }

    fn name(&self, pid: u32) -> Option<String> {
        until_nul(&info(pid)?.pbi_comm).into_string().ok()
    }

    fn describe(&self, pids: &[u32]) -> HashMap<u32, Description> {
        let describe = |pid: u32| {
            let (name, started_at) = (self.name(pid)?, self.stat(pid)?.start / 1000);
            Some((pid, Description { name, exe: exe(pid), cwd: cwd(pid), started_at }))
        };
        pids.iter().copied().filter_map(describe).collect()
    }

    fn argv(&self, pid: u32) -> Vec<String> {
        procargs::argv(&procargs(pid))
    }

    fn environment(&self, pid: u32) -> HashMap<String, String> {
        procargs::environment(&procargs(pid))
    }

    /// A file that has changed since the process started may be another program.
    fn program(&self, pid: u32) -> Option<PathBuf> {
        let (exe, started) = (exe(pid)?, info(pid)?.pbi_start_tvsec);
        (exe.metadata().ok()?.ctime() <= started as i64).then_some(exe)
    }

    /// The figure that Activity Monitor shows.
    fn memory(&self, pid: u32) -> Option<u64> {
        // SAFETY: the struct is plain integers, and this flavour makes the kernel write exactly one of it.
        let usage: libc::rusage_info_v0 = unsafe {
            filled(
                |to, size| {
                    if libc::proc_pid_rusage(pid as c_int, libc::RUSAGE_INFO_V0, to.cast()) == 0 { size } else { 0 }
                },
            )
        }?;
        Some(usage.ri_phys_footprint)
    }

    fn open_files(&self, pid: u32) -> Vec<PathBuf> {
        let name = |fd| {
            // SAFETY: the struct is plain integers, and the kernel writes at most `size` bytes.
            let file: OpenFile = unsafe {
                filled(|to, size| libc::proc_pidfdinfo(pid as c_int, fd, PROC_PIDFDVNODEPATHINFO, to, size))
            }?;
            path(file.vnode.vip_path.as_flattened())
        };
        descriptors(pid, libc::PROX_FDTYPE_VNODE).filter_map(name).collect()
    }

    fn listening_ports(&self, pid: u32) -> Vec<u16> {
        let port = |fd| {
            // SAFETY: the struct is plain integers, and the kernel writes at most `size` bytes.
            let socket: OpenSocket =
                unsafe { filled(|to, size| libc::proc_pidfdinfo(pid as c_int, fd, PROC_PIDFDSOCKETINFO, to, size)) }?;
            let listens = socket.kind == SOCKINFO_TCP && socket.state == TSI_S_LISTEN;
            (listens && socket.versions & INI_IPV4 != 0).then(|| u16::from_be(socket.local_port as u16))
        };
        descriptors(pid, libc::PROX_FDTYPE_SOCKET).filter_map(port).collect()
    }

    fn terminal(&self, pid: u32) -> Option<PathBuf> {
        let device = info(pid)?.e_tdev;
        (device != NO_TERMINAL).then(|| format!("/dev/ttys{:03}", device & 0x00ff_ffff).into())
    }

    /// Every write stamps the terminal.
    fn terminal_stamp_step(&self) -> i64 {
        0
    }

    fn temp_dir(&self) -> PathBuf {
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: it writes at most the buffer's length.
        unsafe { libc::confstr(libc::_CS_DARWIN_USER_TEMP_DIR, buffer.as_mut_ptr(), buffer.len()) };
        path(&buffer).unwrap_or_else(|| "/tmp".into())
    }

    fn zellij_dirs(&self) -> ZellijDirs {
        let folder = |parent: &str| paths::home().join(parent).join("org.Zellij-Contributors.Zellij");
        ZellijDirs { cache: folder("Library/Caches"), config: folder("Library/Application Support"), runtime: None }
    }

    fn notice_command(&self, title: &str, body: &str) -> Vec<String> {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        ["osascript", "-e", script, "--", title, body].map(String::from).into()
    }
}
