// Package reliability holds only tests: of power cuts, I/O faults and damage, across the store, the
// cold tier and the program itself. docs/internals/testing.md says what they show, and how to run them longer.
package reliability
