// Package test holds the tests that run several of the project's binaries together. It is a module
// of its own, so that what only these tests need stays out of the product's dependencies.
package test
