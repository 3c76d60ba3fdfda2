package thumb

// An Op is an operation, named by its mnemonic.
type Op uint16
