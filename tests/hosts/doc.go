// Package hosts checks that embsim builds for hosts other than the one that runs
// the tests. Its testdata holds the module with which scripts/check-install
// imports the public API.
package hosts
