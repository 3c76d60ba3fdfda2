/* The memory of the smallest nRF52. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 192K
  RAM   : ORIGIN = 0x20000000, LENGTH = 24K
}
