package layout

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/internal/testenv"
)

// ticking has a task that waits for a signal, a tick that counts, and a loop of
// its own. Comments of the form /*name*/ are where the cases differ.
const ticking = `
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use embassy_sync::{blocking_mutex::raw::CriticalSectionRawMutex, signal::Signal};

static TICKS: AtomicU32 = AtomicU32::new(0);
static LAPS: AtomicU32 = AtomicU32::new(0);
static DONE: Signal<CriticalSectionRawMutex, ()> = Signal::new();

fn reached(counter: &AtomicU32) -> bool { counter.load(Relaxed) >= 3000 }

#[cortex_m_rt::exception]
fn SysTick() {
    TICKS.store(TICKS.load(Relaxed) + 1, Relaxed);
    /*tick*/
}

#[embassy_executor::task]
async fn waiter() {
    /*task*/
    DONE.wait().await;
    mps2_board::exit()
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(cortex_m::peripheral::syst::SystClkSource::Core);
    systick.set_reload(24_999);
    systick.enable_interrupt();
    systick.enable_counter();
    let executor = cortex_m::singleton!(: embassy_executor::raw::Executor = embassy_executor::raw::Executor::new(usize::MAX as _)).unwrap();
    executor.spawner().spawn(waiter().unwrap());
    loop {
        unsafe { executor.poll() };
        /*lap*/
        cortex_m::asm::wfe();
    }
}
`

// Firmware that will act on a count, thousands of ticks later, is not idle.
func TestTicksWithoutDWARF(t *testing.T) {
	const (
		count = "LAPS.store(LAPS.load(Relaxed) + 1, Relaxed);"
		early = "if black_box(true) { return }"
		spin  = "if reached(&LAPS) { continue }"
	)
	w := newWorkspace(t)
	for _, c := range []struct {
		name, tick, task, lap string
		want                  embsim.Stop
	}{
		{name: "nothing reads the count", want: embsim.StopStuck},
		{name: "the task has ended", task: early, want: embsim.StopFinished},
		{name: "the task has ended, and the loop comes to spin", task: early, lap: spin + count, want: embsim.StopFinished},
		{name: "the same, a sleep sooner", task: count + early, lap: spin + count, want: embsim.StopFinished},
		{name: "the tick tests its count", tick: "if reached(&TICKS) { DONE.signal(()) }", want: embsim.StopExit},
		{name: "the loop tests the tick's count", lap: "if reached(&TICKS) { DONE.signal(()) }", want: embsim.StopExit},
		{name: "the tick tests the loop's count", tick: "if reached(&LAPS) { DONE.signal(()) }", lap: count, want: embsim.StopExit},
	} {
		elf := w.build(strings.NewReplacer("/*tick*/", c.tick, "/*task*/", c.task, "/*lap*/", c.lap).Replace(ticking))
		if out, err := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-strip"), elf).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		image, err := embsim.Load(elf)
		if err != nil {
			t.Fatal(err)
		}
		r, err := embsim.Run(t.Context(), image, embsim.Config{Timeout: embsim.Duration{Time: 20 * time.Second}})
		if err != nil || r.Stop != c.want {
			t.Errorf("%s: got %+v and %v, want %s", c.name, r, err, c.want)
		}
	}
}
