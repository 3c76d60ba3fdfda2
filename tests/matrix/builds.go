package main

import (
	"fmt"
	"strings"

	m "github.com/embsim/embsim/internal/testenv/matrix"
)

const (
	hardFloat = "thumbv7em-none-eabihf"
	softFloat = "thumbv7em-none-eabi"
	host      = "host" // stands for rustc's own target, with std
)

// builds returns the matrix. It is not a full product: each release meets
// several compiler settings, and each feature meets LTO and its absence.
// Dependencies are compiled once for each target, opt-level, LTO, mangling and
// debug setting, so a row that repeats all five is cheap.
func builds() []m.Build {
	with := func(features ...m.Feature) []m.Feature { return features }
	return []m.Build{
		{Minor: 10, Opt: "0", Features: with(m.Timers, m.Interrupts)},
		{Minor: 10, Opt: "0", LTO: true},
		{Minor: 10, Opt: "1", Features: with(m.Timers)},
		{Minor: 10, Opt: "1", LTO: true, V0: true, Features: with(m.Interrupts)},
		{Minor: 10, Opt: "s", Features: with(m.Timers, m.Interrupts)},
		{Minor: 10, Opt: "s", LTO: true},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 10, Opt: "z", V0: true, Features: with(m.Timers)},
		{Minor: 10, Opt: "z", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 10, Opt: "3", Features: with(m.Interrupts)},
		{Minor: 10, Opt: "3", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 10, Opt: "2", LTO: true, V0: true, Target: softFloat, Features: with(m.Timers)},

		{Minor: 10, Opt: "s", Features: with(m.Priority)},
		{Minor: 10, Opt: "3", LTO: true, Features: with(m.Timers, m.Interrupts, m.Priority)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.Deadline)},
		{Minor: 10, Opt: "z", V0: true, Features: with(m.Timers, m.Priority, m.Deadline, m.Names)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.TimerItem4)},
		{Minor: 10, Opt: "s", Features: with(m.Timers, m.TimerItem8)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.GenericQueue)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.Trace)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.CustomLoop)},
		{Minor: 10, Opt: "3", Features: with(m.CustomLoop)},
		{Minor: 10, Opt: "s", LTO: true, Features: with(m.Timers, m.Nightly)},
		{Minor: 10, Opt: "s", LTO: true, Debug: m.Limited, Features: with(m.Timers)},
		{Minor: 10, Opt: "s", LTO: true, Debug: m.SymbolsOnly, Features: with(m.Timers)},
		{Minor: 10, Opt: "s", LTO: true, Debug: m.Stripped, Features: with(m.Timers)},

		{Minor: 9, Opt: "s", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 9, Opt: "z", V0: true},
		{Minor: 9, Opt: "0", Features: with(m.Timers)},
		{Minor: 8, Opt: "3", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 8, Opt: "1", Features: with(m.Timers, m.TimerPayload)},
		{Minor: 9, Opt: "s", Features: with(m.Trace)},
		{Minor: 7, Opt: "s", LTO: true, Features: with(m.Timers, m.Interrupts)},
		{Minor: 7, Opt: "z", V0: true, Features: with(m.Timers, m.Nightly)},
		{Minor: 7, Opt: "3", LTO: true, Features: with(m.Trace)},
		{Minor: 6, Opt: "z", LTO: true, Features: with(m.Interrupts)},
		{Minor: 6, Opt: "s", Features: with(m.Timers)},
		{Minor: 5, Opt: "3", Features: with(m.Interrupts)},
		{Minor: 5, Opt: "s", LTO: true, Features: with(m.Timers)},

		{Minor: 10, Opt: "s", LTO: true, Target: "thumbv6m-none-eabi", Features: with(m.Timers)},
		{Minor: 10, Opt: "z", LTO: true, Target: "thumbv8m.main-none-eabihf", Features: with(m.Timers)},
		{Minor: 10, Opt: "s", LTO: true, Target: "riscv32imac-unknown-none-elf"},
		{Minor: 10, Opt: "1", Target: host, Features: with(m.Timers)},
	}
}

// name spells out a row, as in "0.10-Os-lto-timers".
func name(b m.Build) string {
	words := []string{fmt.Sprintf("0.%d-O%s", b.Minor, b.Opt)}
	add := func(condition bool, word string) {
		if condition {
			words = append(words, word)
		}
	}
	add(b.LTO, "lto")
	add(b.V0, "v0")
	add(b.Debug == m.Limited, "debug1")
	add(b.Debug == m.SymbolsOnly, "debug0")
	add(b.Debug == m.Stripped, "stripped")
	for _, feature := range b.Features {
		words = append(words, string(feature))
	}
	add(b.Target != "", b.Target)
	return strings.Join(words, "-")
}
