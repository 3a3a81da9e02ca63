package wire

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// rule is one field's `rule` tag, whose words are:
//
//	required   the field is present
//	filled     a list, if present, is not empty
//	max=N      at most N characters or items, or a number up to N
//	in=a|b     a string that is present, or each string of a list, is one of these
type rule struct {
	index    int
	name     string
	required bool
	filled   bool
	max      int64
	in       []string
}

var rulesByType sync.Map

func rulesOf(t reflect.Type) []rule {
	if cached, ok := rulesByType.Load(t); ok {
		return cached.([]rule)
	}
	var rules []rule
	for field := range t.Fields() {
		r := rule{index: field.Index[0]}
		r.name, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		for word := range strings.FieldsSeq(field.Tag.Get("rule")) {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "required":
				r.required = true
			case "filled":
				r.filled = true
			case "max":
				r.max, _ = strconv.ParseInt(value, 10, 64)
			case "in":
				r.in = strings.Split(value, "|")
			default:
				panic(fmt.Sprintf("wire: %s.%s has the unknown rule %q", t, field.Name, word))
			}
		}
		if field.Tag.Get("rule") != "" || holdsStruct(field.Type) {
			rules = append(rules, r)
		}
	}
	rulesByType.Store(t, rules)
	return rules
}

func holdsStruct(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct
}

// checkRules applies the rules of every struct within v.
func checkRules(v reflect.Value) error {
	v = reflect.Indirect(v)
	switch v.Kind() {
	case reflect.Struct:
		for _, r := range rulesOf(v.Type()) {
			field := v.Field(r.index)
			if err := r.check(field); err != nil {
				return fmt.Errorf("%s %w", r.name, err)
			}
			if err := checkRules(field); err != nil {
				if r.name == "" {
					return err
				}
				return fmt.Errorf("%s.%w", r.name, err)
			}
		}
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() == reflect.Struct && i < v.Len(); i++ {
			if err := checkRules(v.Index(i)); err != nil {
				return fmt.Errorf("%d.%w", i, err)
			}
		}
	default:
	}
	return nil
}

func (r rule) check(v reflect.Value) error {
	if !r.required && !r.filled && r.max == 0 && r.in == nil {
		return nil
	}
	if v.IsZero() {
		if r.required {
			return expectation("given")
		}
		return nil
	}
	v = reflect.Indirect(v)
	switch v.Kind() {
	case reflect.String:
		if r.max > 0 && int64(utf8.RuneCountInString(v.String())) > r.max {
			return expectation(fmt.Sprintf("at most %d characters", r.max))
		}
		return r.checkChoice(v)
	case reflect.Int64:
		if r.max > 0 && v.Int() > r.max {
			return expectation(fmt.Sprintf("at most %d", r.max))
		}
	case reflect.Slice, reflect.Map:
		if r.filled && v.Len() == 0 {
			return expectation("left out rather than empty")
		}
		if r.max > 0 && int64(v.Len()) > r.max {
			return expectation(fmt.Sprintf("at most %d items", r.max))
		}
		for i := 0; r.in != nil && i < v.Len(); i++ {
			if err := r.checkChoice(v.Index(i)); err != nil {
				return err
			}
		}
	default:
	}
	return nil
}

func (r rule) checkChoice(v reflect.Value) error {
	if r.in != nil && !slices.Contains(r.in, v.String()) {
		return expectation("one of: " + strings.Join(r.in, ", "))
	}
	return nil
}
