//go:build !linux

package ledger

var allocate = writeZeros
