package draft

import (
	"path"
	"strings"
	"unicode"
)

// mostFiles bounds the files that are read for one document.
const mostFiles = 50

// named lists those of paths that a document mentions: from the top of the repository,
// from its own folder, or by a file's name that has an extension and no other file has.
func named(documentPath, document string, paths []string) (found []string) {
	known, byName := map[string]bool{}, map[string][]string{}
	for _, p := range paths {
		known[p], byName[path.Base(p)] = true, append(byName[path.Base(p)], p)
	}
	delete(known, documentPath)

	for word := range strings.FieldsFuncSeq(document, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("`'\"“”‘’()[]<>{}*,;:#|=!?", r)
	}) {
		word = strings.ReplaceAll(strings.TrimRight(word, "."), `\`, "/")
		candidates := []string{path.Clean(strings.TrimPrefix(word, "/")), path.Join(path.Dir(documentPath), word)}
		if same := byName[word]; len(same) == 1 && strings.Contains(word, ".") {
			candidates = append(candidates, same[0])
		}
		for _, p := range candidates {
			if known[p] {
				found, known[p] = append(found, p), false
			}
		}
	}
	return found
}
