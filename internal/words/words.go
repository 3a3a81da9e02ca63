// Package words converts the API's enums to and from the words that the ledger, the configuration,
// the gateway protocol and people use: DECISION_ALLOW_ONCE is "allow-once".
package words

import (
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Enum is a generated enum whose zero value is named <PREFIX>UNSPECIFIED.
type Enum interface {
	~int32
	protoreflect.Enum
}

type vocabulary struct {
	words   []string
	word    map[int32]string
	numbers map[string]int32
}

var vocabularies sync.Map

func vocabularyOf[E Enum]() *vocabulary {
	var zero E
	if known, ok := vocabularies.Load(zero); ok {
		return known.(*vocabulary)
	}
	values := zero.Descriptor().Values()
	v := &vocabulary{word: map[int32]string{}, numbers: map[string]int32{}}
	for i := 1; i < values.Len(); i++ {
		number := int32(values.Get(i).Number())
		word := wordAt(values, i)
		v.words, v.word[number], v.numbers[word] = append(v.words, word), word, number
	}
	vocabularies.Store(zero, v)
	return v
}

func wordAt(values protoreflect.EnumValueDescriptors, i int) string {
	prefix := strings.TrimSuffix(string(values.Get(0).Name()), "UNSPECIFIED")
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(string(values.Get(i).Name()), prefix)), "_", "-")
}

// FullName returns the name of the value that a word stands for, or nothing.
func FullName(enum protoreflect.EnumDescriptor, word string) string {
	for i := 1; i < enum.Values().Len(); i++ {
		if wordAt(enum.Values(), i) == word {
			return string(enum.Values().Get(i).Name())
		}
	}
	return ""
}

// Of returns the word for a value, or nothing if it is unspecified or unknown.
func Of[E Enum](value E) string { return vocabularyOf[E]().word[int32(value)] }

// List returns the word for each value.
func List[E Enum](values []E) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = Of(value)
	}
	return list
}

// Parse returns the value that a word stands for, or the unspecified one.
func Parse[E Enum](word string) E { return E(vocabularyOf[E]().numbers[word]) }

// All returns every word of an enum, in order. The caller must not change it.
func All[E Enum]() []string { return vocabularyOf[E]().words }
