// Package cmsdk holds the APB peripherals of Arm's Cortex-M System Design Kit.
// Register names are those of its Technical Reference Manual (DDI 0479). The
// package does not know where a board puts them or which interrupts they raise.
package cmsdk

import "github.com/embsim/embsim/emulator/board/internal/apb"

// The peripherals' identification numbers.
const (
	uartID      apb.ID = 0x04_001BB821
	timerID     apb.ID = 0x04_001BB822
	dualTimerID apb.ID = 0x04_001BB823
	watchdogID  apb.ID = 0x04_001BB824
)
