package main

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/internal/text/outfile"
)

// writeProfile runs the start of our own workloads in this process, on the default engine and on the
// interpreter, and writes where the time went. Go's compiler optimises embsim by that file.
func (o *options) writeProfile() error {
	var recording bytes.Buffer
	if err := pprof.StartCPUProfile(&recording); err != nil {
		return err
	}
	err := o.runInProcess()
	if pprof.StopCPUProfile(); err != nil {
		return err
	}
	p, err := profile.Parse(&recording)
	if err != nil {
		return err
	}
	// The compiler needs only functions and lines. The mappings would name files of this machine.
	for _, location := range p.Location {
		location.Mapping, location.Address = nil, 0
	}
	p.Mapping, p.TimeNanos = nil, 0
	recording.Reset()
	if err := p.Compact().Write(&recording); err != nil {
		return err
	}
	return outfile.Write(o.profile, recording.Bytes())
}

func (o *options) runInProcess() error {
	paths, err := filepath.Glob(filepath.Join(o.dir, "*", "*-*.elf")) // c-NAME and rust-NAME
	if err != nil {
		return err
	}
	for _, path := range paths {
		image, err := embsim.Load(path)
		if err != nil {
			return err
		}
		for engine, cycles := range map[emulator.Engine]uint64{emulator.EngineAuto: 100_000_000, emulator.EngineInterpreter: 5_000_000} {
			config := embsim.Config{Chip: filepath.Base(filepath.Dir(path)), Engine: engine, Stdout: io.Discard, For: embsim.Duration{Cycles: cycles}}
			if usesDevices(path) {
				config.For = embsim.Duration{Cycles: cycles / 10}
			}
			if strings.Contains(filepath.Base(path), "sleep") {
				config.For = embsim.Duration{Time: time.Hour}
			}
			if _, err := embsim.Run(context.Background(), image, config); err != nil {
				return err
			}
		}
	}
	return nil
}
