package main

import (
	"strconv"
	"strings"

	"github.com/embsim/embsim/internal/testenv/matrix"
)

// cargoFeatures returns the features that Cargo must turn on for a build.
func cargoFeatures(b matrix.Build) []string {
	var features []string
	executor := func(feature string) { features = append(features, "embassy-executor/"+feature) }
	if !b.Has(matrix.CustomLoop) {
		executor(platform(b))
		executor("executor-thread")
	}
	for _, feature := range b.Features {
		switch feature {
		case matrix.CustomLoop:
		case matrix.Timers:
			features = append(features, string(feature))
		case matrix.Interrupts:
			executor("executor-interrupt")
		case matrix.TimerItem4, matrix.TimerItem8:
			features = append(features, "embassy-executor-timer-queue/"+string(feature))
		case matrix.GenericQueue:
			features = append(features, "embassy-time-queue-utils/"+string(feature))
		default:
			executor(string(feature))
		}
	}
	return features
}

func platform(b matrix.Build) string {
	prefix := "platform-"
	if b.Minor < 10 {
		prefix = "arch-"
	}
	switch {
	case strings.HasPrefix(b.Target, "thumb"):
		return prefix + "cortex-m"
	case strings.HasPrefix(b.Target, "riscv32"):
		return prefix + "riscv32"
	default:
		return prefix + "std"
	}
}

// cfgFlags returns the rustc flags that select the program's parts.
func cfgFlags(b matrix.Build) []string {
	var flags []string
	for _, cfg := range []struct {
		name string
		set  bool
	}{
		{"alarm_driver", b.Minor <= 6},
		{"impl_future_tasks", b.Minor >= 8},
		{"fallible_tasks", b.Minor >= 10},
		{"custom_loop", b.Has(matrix.CustomLoop)},
		{"deadline", b.Has(matrix.Deadline)},
		{"interrupts", b.Has(matrix.Interrupts)},
		{"nightly", b.Has(matrix.Nightly)},
		{"priority", b.Has(matrix.Priority)},
		{"trace", b.Has(matrix.Trace)},
	} {
		if cfg.set {
			flags = append(flags, "--cfg="+cfg.name)
		}
	}
	return flags
}

// cargoArgs returns the arguments of scripts/cargo-cross for a build. It prints
// the type sizes on its standard output.
func cargoArgs(b matrix.Build) []string {
	args := []string{
		b.Target, "rustc", "--release", "--features", strings.Join(cargoFeatures(b), ","),
		"--", "-Dwarnings", "-Zprint-type-sizes",
	}
	if !b.V0 {
		// RUSTC_BOOTSTRAP brings nightly's default with it, and that is v0.
		args = append(args, "-Zunstable-options", "-Csymbol-mangling-version=legacy")
	}
	return append(args, cfgFlags(b)...)
}

// cargoEnv returns a build's compiler settings. They all go into one profile,
// so that the procedural macros are compiled once.
func cargoEnv(b matrix.Build) []string {
	debug := [...]struct{ level, strip string }{
		matrix.Full:        {"2", "none"},
		matrix.Limited:     {"1", "none"},
		matrix.SymbolsOnly: {"0", "debuginfo"},
		matrix.Stripped:    {"0", "symbols"},
	}[b.Debug]
	rustflags := ""
	if b.V0 {
		rustflags = "-Csymbol-mangling-version=v0"
	}
	return []string{
		"RUSTC_BOOTSTRAP=matrix", // this crate may use -Z flags and nightly pools
		"EXTRA_RUSTFLAGS=" + rustflags,
		"CARGO_PROFILE_RELEASE_OPT_LEVEL=" + b.Opt,
		"CARGO_PROFILE_RELEASE_LTO=" + strconv.FormatBool(b.LTO),
		"CARGO_PROFILE_RELEASE_STRIP=" + debug.strip,
		"CARGO_PROFILE_RELEASE_DEBUG=" + debug.level,
		"CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_DEBUG=0",
		"CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_STRIP=false",
	}
}
