/* The board has 4 MiB of each. A microcontroller's sizes make RAM reports realistic. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 64K
}
