package terminal

import "golang.org/x/sys/unix"

// InForeground reports whether the process may read the terminal behind
// stream. One in the background, as under timeout(1), would be suspended.
func InForeground(stream any) bool {
	f, ok := stream.(descriptor)
	if !ok {
		return false
	}
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// PassKeys makes the terminal behind stream deliver each key at once and
// without echo, as a serial terminal does. Unlike raw mode it keeps Ctrl-C and
// the output's line endings. The caller must call restore.
func PassKeys(stream any) (restore func() error, err error) {
	f, ok := stream.(descriptor)
	if !ok {
		return nil, unix.ENOTTY
	}
	fd := int(f.Fd())
	before, err := unix.IoctlGetTermios(fd, getAttributes)
	if err != nil {
		return nil, err
	}
	keys := *before
	keys.Iflag &^= unix.ICRNL
	keys.Lflag &^= unix.ICANON | unix.ECHO
	keys.Cc[unix.VMIN], keys.Cc[unix.VTIME] = 1, 0
	restore = func() error { return unix.IoctlSetTermios(fd, setAttributes, before) }
	return restore, unix.IoctlSetTermios(fd, setAttributes, &keys)
}
