package firmware

import "testing"

func TestSourceName(t *testing.T) {
	for raw, want := range map[string]string{
		"_ZN5multi4fast4POOL17h0123456789abcdefE":                     "multi::fast::POOL",
		"_ZN3app14__embassy_main4POOL17h0123456789abcdefE.llvm.84335": "app::__embassy_main::POOL",
		"_ZN16embassy_executor7_export5ARENA17h0123456789abcdefE":     "embassy_executor::_export::ARENA",
		"_ZN3app1f28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE": "app::f::{{closure}}",
		"_RNvNvCs1234_5multi4fast4POOL":                               "multi::fast::POOL",
		"_RNvNvCs1234_5multi4fast4POOL.0":                             "multi::fast::POOL",
		"_ZN4uart5_sendEPKc":                                          "uart::_send",
		"Reset_Handler":                                               "Reset_Handler",
		"_ZN":                                                         "_ZN",
		"_ZN99a":                                                      "_ZN99a",
	} {
		if got := sourceName(raw); got != want {
			t.Errorf("sourceName(%q) = %q, want %q", raw, got, want)
		}
	}
}
