package finder

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
)

const (
	maxWords    = 1000 // Of one field.
	maxWordSize = 64
)

// split cuts text at punctuation and at the humps of camelCase.
func split(text string) []string {
	var words []string
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, last := 0, rune(0)
		for i, r := range run {
			// Chinese is written without spaces, so each character stands for a word.
			if i > 0 && (unicode.IsLower(last) && unicode.IsUpper(r) || unicode.Is(unicode.Han, r) || unicode.Is(unicode.Han, last)) {
				words, start = append(words, run[start:i]), i
			}
			last = r
		}
		if words = append(words, run[start:]); len(words) >= maxWords {
			return words[:maxWords]
		}
	}
	return words
}

// stemmer remembers each word's stem, since tools repeat few words many times.
type stemmer map[string]string

// of returns the terms that text is matched by.
func (stems stemmer) of(text string) []string {
	var terms []string
	for _, word := range split(text) {
		stem, known := stems[word]
		if !known {
			if lower := strings.ToLower(word); len(word) <= maxWordSize && !english.IsStopWord(lower) {
				stem = english.Stem(lower, true)
			}
			stems[word] = stem
		}
		if stem != "" {
			terms = append(terms, stem)
		}
	}
	return terms
}

// synonyms are words that tools and those who look for them use for one thing.
const synonyms = `get retrieve fetch read show view load inspect open
create add make new post open
update edit change modify patch set
delete remove forget erase
search find query lookup locate look
list enumerate
run execute evaluate invoke
diff compare difference
directory folder dir
repository repo
issue bug ticket
user account member person
image picture photo screenshot
database db
relation relationship link connection
size resize dimensions
window viewport
configuration config settings
environment env
documentation docs
pull pr`

// related returns the terms that may mean the same as term, itself among them.
func (stems stemmer) related(term string) (terms []string) {
	for line := range strings.Lines(synonyms) {
		if group := stems.of(line); slices.Contains(group, term) {
			terms = append(terms, group...)
		}
	}
	return terms
}
