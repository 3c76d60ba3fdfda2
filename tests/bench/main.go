// Command bench times embsim against QEMU, whole process, on the ELFs that
// scripts/benchmark has built. It prints a Markdown table, and says if the two
// print different things. Workloads that use a chip's peripherals cannot run on
// QEMU, and are timed against another build of embsim instead.
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const qemuBoard = "mps2-an386"

type options struct {
	dir, chip string
	profile   string
	base      string // another build of embsim
	only      *regexp.Regexp
	runs      int
	flags     []string // for embsim run
}

func main() {
	o := options{only: regexp.MustCompile("")}
	flag.StringVar(&o.dir, "dir", "", "the folder with embsim and a folder of ELFs for each chip")
	flag.StringVar(&o.chip, "chip", qemuBoard, "the chip that embsim runs; QEMU always runs "+qemuBoard)
	flag.IntVar(&o.runs, "runs", 3, "how often to run each; the shortest time counts")
	flag.TextVar(o.only, "only", o.only, "the workloads to run")
	flag.StringVar(&o.profile, "profile", "", "compare nothing, and write a CPU profile for Go's compiler to this file")
	flag.StringVar(&o.base, "base", "", "time the device workloads, and no others, against this build of embsim")
	flag.Parse()
	o.flags = flag.Args()
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o *options) run() error {
	if o.profile != "" {
		return o.writeProfile()
	}
	paths, err := filepath.Glob(filepath.Join(o.dir, o.chip, "*.elf"))
	if err != nil {
		return err
	}
	if o.base != "" {
		return o.compareWithBase(paths)
	}
	fmt.Println("| Workload | embsim | QEMU | Ratio | QEMU -icount | Ratio | Peak memory: embsim, QEMU |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	var logSum, count float64
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".elf")
		if !o.only.MatchString(name) || usesDevices(name) || o.chip != qemuBoard && !computes(name) {
			continue
		}
		ratio, err := o.compare(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if computes(name) {
			logSum, count = logSum+math.Log(ratio), count+1
		}
	}
	if count > 0 {
		fmt.Printf("\nGeometric mean of the compute workloads over plain QEMU: %.2fx\n", math.Exp(logSum/count))
	}
	return nil
}

func usesDevices(name string) bool { return strings.Contains(name, "device-") }

// computes reports whether a workload spends its time running code that is hot.
func computes(name string) bool {
	return !regexp.MustCompile("hello|sleep|logging|cold|large|rewrite|ping-pong|five-tasks").MatchString(name)
}

func (o *options) compareWithBase(paths []string) error {
	fmt.Println("| Workload | embsim | Base | Ratio |")
	fmt.Println("|---|--:|--:|--:|")
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".elf")
		if !o.only.MatchString(name) || !usesDevices(name) {
			continue
		}
		results, err := race(o.runs, o.embsim(filepath.Join(o.dir, "embsim"), name), o.embsim(o.base, name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		ours, base := results[0], results[1]
		if ours.output != base.output {
			fmt.Fprintf(os.Stderr, "bench: %s prints other text on the base\n", name)
		}
		fmt.Printf("| %s | %s | %s | %.1fx |\n", name, millis(ours.time), millis(base.time), base.time.Seconds()/ours.time.Seconds())
	}
	return nil
}

func (o *options) embsim(binary, name string) []string {
	return append([]string{binary, "run", o.elf(o.chip, name), "--chip", o.chip, "--timeout", "24h"}, o.flags...)
}

// compare prints one row, and returns how many times faster embsim is than plain QEMU.
func (o *options) compare(name string) (float64, error) {
	plain := qemu(o.elf(qemuBoard, name))
	counted := qemu(o.elf(qemuBoard, name), "-icount", "shift=0")
	if strings.Contains(name, "sleep") {
		// Plain QEMU sleeps in real time, and no QEMU sleeps in WFE: take its best.
		plain = qemu(o.elf(qemuBoard, "c-sleep-wfi"), "-icount", "shift=0,sleep=off")
		counted = plain
	}
	results, err := race(o.runs, o.embsim(filepath.Join(o.dir, "embsim"), name), plain, counted)
	if err != nil {
		return 0, err
	}
	ours, theirs, theirsCounted := results[0], results[1], results[2]
	if ours.output != theirs.output {
		fmt.Fprintf(os.Stderr, "bench: %s prints other text on QEMU\n", name)
	}
	ratio := func(r result) float64 { return r.time.Seconds() / ours.time.Seconds() }
	fmt.Printf("| %s | %s | %s | %.1fx | %s | %.1fx | %d MiB, %d MiB |\n", name, millis(ours.time),
		millis(theirs.time), ratio(theirs), millis(theirsCounted.time), ratio(theirsCounted), ours.peakKiB>>10, theirs.peakKiB>>10)
	return ratio(theirs), nil
}

func (o *options) elf(chip, name string) string { return filepath.Join(o.dir, chip, name+".elf") }

func qemu(elf string, flags ...string) []string {
	return append([]string{
		"qemu-system-arm", "-M", qemuBoard, "-display", "none", "-monitor", "none", "-serial", "null",
		"-semihosting-config", "enable=on,target=native", "-kernel", elf,
	}, flags...)
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
