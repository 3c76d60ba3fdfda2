package scenario_test

import (
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/scenario"
)

func TestCANFramesAreReadAsCansendWritesThem(t *testing.T) {
	for text, want := range map[string]scenario.CANFrame{
		"5A1#11.22.3344":    {CANFrame: wiring.CANFrame{ID: 0x5A1, Length: 4, Data: [64]byte{0x11, 0x22, 0x33, 0x44}}},
		" can2  5aa#de ad ": {Bus: "CAN2", CANFrame: wiring.CANFrame{ID: 0x5AA, Length: 2, Data: [64]byte{0xDE, 0xAD}}},
		"5AA#":              {CANFrame: wiring.CANFrame{ID: 0x5AA}},
		"00000123#R3":       {CANFrame: wiring.CANFrame{ID: 0x123, Extended: true, Remote: true, Length: 3}},
		"123#R":             {CANFrame: wiring.CANFrame{ID: 0x123, Remote: true}},
		"FDCAN1 213##1??44": {Bus: "FDCAN1", AnyBytes: 1, CANFrame: wiring.CANFrame{ID: 0x213, FD: true, FastData: true, Length: 2, Data: [64]byte{0, 0x44}}},
		"1F334455##0":       {CANFrame: wiring.CANFrame{ID: 0x1F334455, Extended: true, FD: true}},
	} {
		got, err := scenario.ParseCANFrame(text)
		again, _ := scenario.ParseCANFrame(got.String())
		if err != nil || got != want || again != want {
			t.Errorf("%q gives %v, %v, and then %v", text, got, err, again)
		}
	}
}

func TestMistakesInCANFrames(t *testing.T) {
	for step, want := range map[string]string{
		`send_can = "12#00"`:                                     "is not a CAN frame",
		`send_can = "123#0"`:                                     "is not a CAN frame",
		`send_can = "800#"`:                                      "at most 7FF",
		`send_can = "20000000#"`:                                 "at most 1FFFFFFF",
		`send_can = "123#??"`:                                    "?? is for expect_can",
		`send_can = []`:                                          "send_can: ",
		`expect_can = ["123#", "123#001122334455667788"]`:        "at most 8 bytes",
		`expect_can = "123##0001122334455667788"`:                "or 12, 16",
		`expect_can = "123##0` + strings.Repeat("00", 300) + `"`: "or 12, 16",
	} {
		if _, err := scenario.Parse("s.toml", []byte("[[step]]\n"+step)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %v, want %q", step, err, want)
		}
	}
}

func TestExpectedCANFrameMatches(t *testing.T) {
	want, _ := scenario.ParseCANFrame("123#01??")
	for text, matches := range map[string]bool{
		"123#0100": true, "123#01FF": true, "123#0200": false, "123#01": false, "123#010000": false, "00000123#0100": false, "123##00100": false, "123#R2": false,
	} {
		if seen, _ := scenario.ParseCANFrame(text); want.Matches(seen.CANFrame) != matches {
			t.Errorf("%v matches %v: %v", want, seen, !matches)
		}
	}
}
