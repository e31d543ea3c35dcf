//go:build !linux

package config

func inRAM(string) bool { return false }
