/* What every chip in the benchmark has room for. */
MEMORY
{
  FLASH (rx) : ORIGIN = FLASH_ORIGIN, LENGTH = 512K
  RAM  (rwx) : ORIGIN = 0x20000000, LENGTH = 64K
}

INCLUDE sections.ld
