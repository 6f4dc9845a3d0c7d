//go:build !linux

package apiserver

// Only Linux shows another process's environment, by which a plugin is found.
const canKillMarked = false

func killMarked(string) {}
