// Package vm tests the Debian package where it is meant to run: under systemd, on a machine with 256 MB of memory
// that loses its uplink, its clock and its power. The machine is emulated by qemu. Run the test with '.ci/run vm'.
//
// life_test.go has the story. The other files have its parts: what is built for it, the virtual machine,
// the servers around it, and the records that are sent.
package vm
