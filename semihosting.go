package embsim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/internal/diagnose"
	"github.com/embsim/embsim/internal/semihost"
)

func (s *Simulation) attachSemihosting() error {
	dir, err := s.openHostDir()
	if err != nil {
		return err
	}
	m, command := s.machine, commandLine(s.image.Name, s.config.Args)
	if h := s.harness; h != nil {
		command = h.command
	}
	host := semihost.New(semihost.Config{
		Memory: m, Stdin: s.streams, Stdout: s.logs.semihosting, Stderr: s.copied(stderr{s.streams}, "semihosting", "stderr"), Dir: dir,
		CommandLine: command,
		Now:         m.Now, FreeRAM: s.freeRAM, Warn: s.streams.warnOnce(),
	})
	m.OnBKPT(func(imm uint8) bool {
		if imm != semihost.Breakpoint {
			return false
		}
		r := &m.Registers().R
		var err error
		r[0], err = host.Call(semihost.Op(r[0]), r[1])
		m.Stop(err)
		return true
	})
	m.OnReset(func(emulator.ResetCause) { host.Reset() })
	s.onClose = append(s.onClose, func() error { host.Reset(); return nil })
	return nil
}

func (s *Simulation) openHostDir() (*os.Root, error) {
	if s.config.HostDir == "" {
		return nil, nil
	}
	path, err := filepath.Abs(s.config.HostDir)
	if err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot use %s as the host folder: %w", s.config.HostDir, pathErr.Err)
	}
	s.onClose = append(s.onClose, dir.Close)
	return dir, err
}

// commandLine leaves the folder out of the program's name, since the length of
// that would change the run's cycles. Newlib and Rust's semihosting crate both
// split the line at spaces outside quotes.
func commandLine(path string, args []string) string {
	words := append([]string{filepath.Base(path)}, args...)
	for i, word := range words {
		quote := `"`
		if strings.Contains(word, quote) {
			quote = `'`
		}
		if word == "" || strings.ContainsAny(word, " \t") {
			words[i] = quote + word + quote
		}
	}
	return strings.Join(words, " ")
}

// freeRAM returns the room of the main stack, so that a C library that asks
// where to put its stack leaves it where it is. A stack that is itself a static
// is only for start-up, and the library is given the RAM above the statics.
func (s *Simulation) freeRAM() (base, end uint32) {
	chip := s.machine.Board()
	top, _ := s.machine.Read32(chip.Vectors)
	if s.image.SectionAt(uint64(top-1)) != nil {
		top += uint32(len(s.machine.View(top-1))) - 1
	}
	room := diagnose.RoomBelow(top, s.image, chip)
	return room.Bottom, room.Top
}
