package api_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/event"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/matrix"
)

// sourceLine returns a line of an example's source, whose path in the ELF is relative to the checkout.
func sourceLine(t *testing.T, file string, line int) string {
	t.Helper()
	return strings.Split(string(must(os.ReadFile(filepath.Join(testenv.Root(t), file)))(t)), "\n")[line-1]
}

func TestLostWakeOnEveryBoard(t *testing.T) {
	// An example's ELF runs only on the chips that are like its own.
	for _, chip := range []string{
		"mps2-an386", "mps2-an385", "lm3s6965evb", "nRF52840", "nRF52833", "nRF52832",
		"stm32f401", "stm32f405", "stm32f407", "stm32f411", "stm32f429", "stm32g431", "stm32l476",
	} {
		b := must(board.Find(chip))(t)
		name, task, await := "lm3s-lost-reply", "lost_reply::client", "// never woken"
		switch {
		case b.Name == "mps2-an386":
			name, task, await = "lost-wake", "lost_wake::consumer", "ready.await"
		case strings.HasPrefix(b.Name, "nRF"):
			name, task = "nrf-lost-wake", "nrf_lost_wake::doorbell"
		case b.Name == "stm32f429": // the smaller STM32s lack the over-drive that this example turns on
			name, task = "stm32-lost-wake", "stm32_lost_wake::heater"
		}
		for _, scheduler := range []embsim.Scheduler{embsim.SchedulerGo, embsim.SchedulerFirmware} {
			var log bytes.Buffer
			s := simulation(t, example(t, name), embsim.Config{Chip: b.Name, Scheduler: scheduler, Log: &log, Timeout: embsim.Duration{Time: time.Hour}})
			s.Machine().Write32(b.Vectors, 0x2000_8000) // the ELF is for the family's largest RAM
			r := must(s.Run(t.Context()))(t)
			if r.Stop != embsim.StopStuck || r.ExitCode != 125 || r.Diagnosis.Place.File == "" {
				t.Fatalf("%s ended by %s:\n%s", b.Name, r.Stop, &log)
			}
			at := r.Diagnosis.Place
			said := regexp.MustCompile(fmt.Sprintf(`task %s at 0x\w+ is parked at %s:%d\n`, task, at.File, at.Line))
			if !strings.Contains(sourceLine(t, at.File, at.Line), await) || !said.Match(log.Bytes()) {
				t.Errorf("%s blames %s:%d:\n%s", b.Name, at.File, at.Line, &log)
			}
		}
	}
}

// chain returns the awaits of the lost reply's client, with the comment on each line in place of its number.
func chain(t *testing.T, after time.Duration) []string {
	t.Helper()
	r := must(embsim.Run(t.Context(), example(t, "lm3s-lost-reply"), embsim.Config{Chip: "lm3s6965evb", For: embsim.Duration{Time: after}, Measure: true}))(t)
	var lines []string
	for _, task := range r.Tasks {
		for _, a := range task.Awaits {
			line := strings.Repeat(" ", a.Depth) + a.Future
			if strings.HasPrefix(a.File, "firmware/") {
				_, comment, _ := strings.Cut(sourceLine(t, a.File, a.Line), "; //")
				line += comment
			}
			if len(a.Locals) != 0 {
				line += fmt.Sprint(" ", a.Locals)
			}
			if a.Deadline != nil {
				line += fmt.Sprint(" until ", *a.Deadline)
			}
			if a.On != "" {
				line += " on " + a.On
			}
			if task.Name == "lost_reply::client" {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func TestAwaitChains(t *testing.T) {
	for after, want := range map[time.Duration][]string{
		10 * time.Millisecond: { // a tick is a millisecond
			"lost_reply::client joining",
			" embassy_futures::join::Join",
			"  embassy_futures::join::Join", // whose first half is done
			"   lost_reply::warm_up warming up [{millis 20}]",
			"    embassy_time::timer::Timer until 20",
			"  embassy_time::timer::TimeoutFuture",
			"   embassy_time::timer::Timer until 30",
			"   poll_fn in embassy_sync::signal::wait on lost_reply::GREETING",
		},
		100 * time.Millisecond: {
			"lost_reply::client",
			` lost_reply::request never woken [{peer "</script>\x1b[2J"} {retries Some(2)} {offset -3}]`,
			"  poll_fn in embassy_sync::signal::wait on lost_reply::REPLY",
		},
	} {
		if diff := cmp.Diff(want, chain(t, after)); diff != "" {
			t.Errorf("after %v (-want +got):\n%s", after, diff)
		}
	}
}

func TestBacktracesAreShown(t *testing.T) {
	const sleeping = `task heartbeat::main at 0x\w+ is sleeping until tick \d+000000 at \S+heartbeat.rs:\d+\n.* in heartbeat::main`
	later := embsim.Duration{Time: 1500 * time.Millisecond}
	for name, c := range map[string]struct {
		example string
		config  embsim.Config
		says    string
	}{
		"timeout":     {"heartbeat", embsim.Config{Timeout: later}, sleeping},
		"stats":       {"heartbeat", embsim.Config{For: later, Stats: true}, sleeping},
		"both":        {"heartbeat", embsim.Config{Timeout: later, Stats: true}, sleeping},
		"interrupted": {"heartbeat", embsim.Config{}, sleeping},
		"fault":       {"fault", embsim.Config{}, `task fault::sensor at 0x\w+ is running\n`},
	} {
		var log bytes.Buffer
		ctx, interrupt := context.WithCancel(t.Context())
		c.config.Log = &log
		s := simulation(t, example(t, c.example), c.config)
		if name == "interrupted" {
			s.Machine().OnSleep(func() {
				if s.Machine().Now() > time.Second {
					interrupt()
					time.Sleep(10 * time.Millisecond) // so that it arrives while the core sleeps
				}
			})
		}
		must(s.Run(ctx))(t)
		interrupt()
		if len(regexp.MustCompile(c.says).FindAllString(log.String(), -1)) != 1 {
			t.Errorf("%s:\n%s", name, &log)
		}
	}
}

// Without an observer the host works out from the stack which task is in a poll.
func TestRunningTaskIsFoundWithoutMeasuring(t *testing.T) {
	for _, name := range []string{"ping-pong", "preempt"} {
		image, running := example(t, name), 0
		after := func(cycles uint64, measure bool) string {
			s := must(embsim.New(image, embsim.Config{For: embsim.Duration{Cycles: cycles}, Measure: measure}))(t)
			defer s.Close()
			must(s.Run(t.Context()))(t)
			return strings.Join(s.Backtraces(), "\n")
		}
		for cycles := uint64(700); cycles < 1500; cycles += 23 {
			// The observer hears of a call or a return only as the next instruction starts.
			const longestInstruction = 12
			found := after(cycles, false)
			if observed := after(cycles, true); found != observed && found != after(cycles+longestInstruction, true) {
				t.Errorf("%s after %d cycles (-observed +found):\n%s", name, cycles, cmp.Diff(observed, found))
			}
			running += strings.Count(found, "is running")
		}
		if running == 0 {
			t.Errorf("%s was never stopped in a poll", name)
		}
	}
}

func TestAwaitsOverTheMatrix(t *testing.T) {
	for _, b := range matrix.Builds(t) {
		if !b.Runs() || b.Debug != matrix.Full {
			continue
		}
		s, suspended := simulation(t, must(embsim.Load(b.ELF))(t), embsim.Config{}), 0
		s.Observe(func(e *event.Event) {
			if e.Kind == event.PollEnd && suspended < 5 && regexp.MustCompile(`\.rs:\d+\n +awaits `).MatchString(strings.Join(s.Backtraces(), "\n")) {
				suspended++
			}
		})
		must(s.Run(t.Context()))(t)
		if suspended < 5 {
			t.Errorf("%s showed an await %d times", b.Name, suspended)
		}
	}
}

func TestCorruptFuturesAreSafeToShow(t *testing.T) {
	s := simulation(t, example(t, "nrf-station"), embsim.Config{For: aSecond(), Measure: true})
	task, random := must(s.Run(t.Context()))(t).Tasks[0], rand.New(rand.NewPCG(1, 1))
	const header = 48
	future := s.Machine().View(task.Address + header)[:task.RAM-header]
	original, seen := bytes.Clone(future), map[string]bool{}
	for range 500 {
		copy(future, original)
		for range 20 {
			future[random.IntN(len(future))] = byte(random.UintN(256) >> random.IntN(8))
		}
		text := strings.Join(s.Backtraces(), "")
		seen[text] = true
		if strings.ContainsAny(text, "\x1b\n\x00") {
			t.Fatalf("%q", text)
		}
	}
	if len(seen) < 100 {
		t.Errorf("the damage showed in only %d ways", len(seen))
	}
}
