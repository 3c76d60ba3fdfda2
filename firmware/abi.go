package firmware

import "debug/elf"

// HardFloat reports whether the program passes floating-point arguments in the
// FPU's registers (ELF for the Arm Architecture, 5.2).
func (img *Image) HardFloat() bool {
	const flagsOffset, abiFloatHard = 36, 0x400 // e_flags, which debug/elf leaves out
	return img.Machine == elf.EM_ARM && img.ByteOrder.Uint32(img.data[flagsOffset:])&abiFloatHard != 0
}
