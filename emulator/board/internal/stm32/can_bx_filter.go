package stm32

import "github.com/embsim/embsim/emulator/device"

const (
	bxFINIT  = 1 << 0 // in FMR
	bxCAN2SB = 0x3F << 8

	bxBanks = 28
)

// bxFilters choose the frames that a bxCAN keeps (RM0090, 32.7.4). Those of CAN1 serve CAN2 too.
type bxFilters struct {
	*slot
	banks uint32
	bxFilterState
}

// The registers after FMR have a bit for each bank.
type bxFilterState struct {
	fmr, lists, wide, fifo, active uint32
	words                          [bxBanks][2]uint32
}

func newBxFilters(s *slot) *bxFilters {
	f := &bxFilters{slot: s, banks: bxBanks / 2}
	if s.Name == "CAN1" && s.part.has("CAN2") {
		f.banks = bxBanks
	}
	device.Keep(s.Block, &f.bxFilterState)
	return f
}

func (f *bxFilters) rows() []device.Register {
	setting := func(name string, value *uint32) device.Register {
		return f.guard(device.Register{Name: name, Value: value},
			settingRule(device.Word, func() bool { return f.fmr&bxFINIT != 0 }, "while the filters are in use", "set FINIT in FMR first"))
	}
	rows := []device.Register{
		{Name: "FMR", Reset: 0x2A1C0E01, Value: &f.fmr},
		setting("FM1R", &f.lists), setting("FS1R", &f.wide), setting("FFA1R", &f.fifo), {Name: "FA1R", Value: &f.active},
	}
	for n := range int(f.banks) {
		whileActive := func() uint32 { return lockedIf(f.fmr&bxFINIT == 0 && f.active>>n&1 != 0) }
		rows = append(rows,
			device.Register{Name: indexed("FB[%d]_FR1", n), Value: &f.words[n][0], Locked: whileActive},
			device.Register{Name: indexed("FB[%d]_FR2", n), Value: &f.words[n][1], Locked: whileActive})
	}
	return rows
}

// A bxFilter passes the identifiers that equal its own in the bits of its mask.
type bxFilter struct{ id, mask uint32 }

// filtersOf returns the one, two or four filters of a bank.
func (f *bxFilters) filtersOf(bank uint32) []bxFilter {
	const half = 0xFFFF
	a, b := f.words[bank][0], f.words[bank][1]
	switch wide, list := f.wide>>bank&1 != 0, f.lists>>bank&1 != 0; {
	case wide && list:
		return []bxFilter{{a, device.Word &^ 1}, {b, device.Word &^ 1}}
	case wide:
		return []bxFilter{{a, b &^ 1}}
	case list:
		return []bxFilter{{a, half}, {a >> 16, half}, {b, half}, {b >> 16, half}}
	}
	return []bxFilter{{a, a >> 16}, {b, b >> 16}}
}

// match returns the FIFO for a mailbox's identifier, and the number of the filter that passes it. A wide filter comes before
// a narrow one, then a list before a mask, and then the lower number. Each FIFO numbers its own filters, active or not.
func (f *bxFilters) match(id uint32, forCAN2 bool) (fifo, number uint32, ok bool) {
	first, end := uint32(0), f.banks
	if split := min(device.Extract(f.fmr, bxCAN2SB), f.banks); forCAN2 {
		first = split
	} else if f.banks == bxBanks {
		end = split
	}
	narrowID := id>>16&0xFFE0 | id&bxRTR<<3 | id&bxIDE<<1 | id>>18&7
	var numbers [2]uint32
	var bestRank uint32
	for bank := first; bank < end && f.fmr&bxFINIT == 0; bank++ {
		to, wide := f.fifo>>bank&1, f.wide>>bank&1
		rank, compared := 2*wide+f.lists>>bank&1, [...]uint32{narrowID, id}[wide]
		for _, filter := range f.filtersOf(bank) {
			if f.active>>bank&1 != 0 && (compared^filter.id)&filter.mask == 0 && (!ok || rank > bestRank) {
				fifo, number, bestRank, ok = to, numbers[to], rank, true
			}
			numbers[to]++
		}
	}
	return fifo, number, ok
}
