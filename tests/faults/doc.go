// Package faults holds the tests that treat embsim badly: random firmware on
// every board, damaged files, and hosts that are short of disk or memory. It
// knows embsim only by its public API and its command.
package faults
