package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretBytes = 4096

// Secret returns the variable name, or the content of the file that name_FILE points to.
// It is empty if neither is set. It is for a worker, which names its own secrets and reads each once at its start.
func Secret(name string) (string, error) {
	return SecretFrom(name, os.Getenv(name), os.Getenv(name+"_FILE"))
}

// SecretFrom is Secret for two variables that have been read already.
func SecretFrom(name, value, path string) (string, error) {
	switch {
	case value != "" && path != "":
		return "", fmt.Errorf("both %s and %[1]s_FILE are set; unset one", name)
	case path != "":
		return ReadSecret(path)
	case value == "":
		return "", nil
	}
	return checkSecret(value, name)
}

// ReadSecret reads a file that holds one secret, as any editor saves it.
func ReadSecret(path string) (string, error) {
	if strings.Contains(path, "://") {
		// An error that named the file would show the password.
		return "", errors.New("a URL is given in place of a secret's file; put it into a file, and give that file's path")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSecretBytes+1))
	if err != nil {
		return "", err
	}
	if len(text) > maxSecretBytes {
		return "", fmt.Errorf("%s is over %d bytes; it should hold one secret and nothing else", path, maxSecretBytes)
	}
	return checkSecret(string(text), path)
}

func checkSecret(text, source string) (string, error) {
	secret := strings.TrimSpace(text)
	if secret == "" {
		return "", fmt.Errorf("%s is empty; put the secret in it", source)
	}
	if strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s holds spaces, several lines or non-ASCII text; it should hold one secret and nothing else", source)
	}
	return secret, nil
}
