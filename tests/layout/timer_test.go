package layout

import (
	"fmt"
	"testing"

	"github.com/embsim/embsim/memmap/budget"
)

func TestUnusedTimerItems(t *testing.T) {
	const program = `
#[embassy_executor::task(pool_size = 3)]
async fn work() { %s }
#[embassy_executor::main]
async fn main(spawner: embassy_executor::Spawner) { spawner.spawn(work().unwrap()); }
`
	w := newWorkspace(t)
	for body, want := range map[string]uint64{
		// The clock is read, and nothing waits for it: 6 words in each of 4 slots.
		"black_box(embassy_time::Instant::now());": 4 * 24,
		// No future holds this timer, but it is queued all the same.
		"core::future::poll_fn(|cx| core::pin::pin!(Timer::after_millis(1)).poll(cx)).await": 0,
	} {
		var got uint64
		for _, f := range report(t, w.build(fmt.Sprintf(program, body))).Findings {
			if f.Kind == budget.UnusedTimerItems {
				got = f.Bytes
			}
		}
		if got != want {
			t.Errorf("%s: %d bytes are said to be unused, want %d", body, got, want)
		}
	}
}
