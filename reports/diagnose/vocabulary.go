package diagnose

import (
	_ "embed"
	"strings"
	"sync"
)

// vocabularyText holds the words of the messages that findings quote. A word
// that it lacks is redacted, which costs some legibility and leaks nothing.
//
//go:embed vocabulary.txt
var vocabularyText string

var vocabulary = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for w := range strings.FieldsSeq(vocabularyText) {
		words[w] = true
	}
	return words
})
