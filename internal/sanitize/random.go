package sanitize

import "strings"

// looksRandom tells what a generator made from a name that a person made up.
func looksRandom(value string) bool {
	if len(value) < 8 || !all(value, func(c byte) bool { return isTokenByte(c) || oneOf(c, "+/=.~%") }) || isPath(value) || isFileName(value) {
		return false
	}
	if isJumble(value) || isUUID(value) {
		return true
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isAlnum(byte(r)) }) {
		if len(part) >= 16 && has(part, isLetter) && (isHex(part) || (has(part, isDigit) && has(part, isUpper) != has(part, isLower) && readability(part) < 0.55)) {
			return true
		}
	}
	return false
}

// isJumble reports mixed case that does not spell words.
func isJumble(value string) bool {
	if !has(value, isUpper) || !has(value, isLower) {
		return false
	}
	// Names mostly have their digits at the end, so each number inside is evidence too.
	numbers := 0
	for i := 1; i < len(value); i++ {
		if isDigit(value[i-1]) && !isDigit(value[i]) {
			numbers++
		}
	}
	return (numbers > 0 || len(value) >= 10) && readability(value) < [...]float64{0.4, 0.52, 0.65}[min(numbers, 2)]
}

// followers lists, for each letter, the letters that often come after it in English words and in identifiers.
var followers = [26]string{
	"bcdgiklmnprstuvy", "aeiloruy", "aehiklortu", "abdeimou", "abcdefglmnpqrstvwxy", "aefilor", "aehinors", "aeimot", "acdefglmnoprstvz",
	"es", "deis", "adeilostuy", "abeimopu", "acdefgiostuv", "bcdfgklmnoprstuvw", "aehiloprtu", "lu", "acdegikmnorstuvy", "aehilopstuy",
	"aehilorstuy", "abcelmnprst", "aei", "aehio", "pt", "nps", "e",
}

// readability is the share of a value's neighbouring characters that go together in words and numbers.
// It is about 0.2 for random text, and 0.8 for names.
func readability(value string) float64 {
	var usual, pairs int
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if !isAlnum(a) || !isAlnum(b) {
			continue
		}
		pairs++
		sameWord := isLetter(a) && isLetter(b) && (isUpper(a) || isLower(b))
		if (isDigit(a) && isDigit(b)) || (sameWord && oneOf(b|0x20, followers[(a|0x20)-'a'])) {
			usual++
		}
	}
	return float64(usual) / float64(max(pairs, 1))
}
