package render

type group[T any] struct {
	key   string
	items []T
}

// groupBy gathers items by key, in order of first appearance.
func groupBy[T any](items []T, key func(T) string) []group[T] {
	var groups []group[T]
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, group[T]{key: k})
		}
		groups[index[k]].items = append(groups[index[k]].items, item)
	}
	return groups
}

// first returns at most limit items, and how many it left out.
func first[T any](items []T, limit int) (shown []T, more int) {
	shown = items[:min(len(items), limit)]
	return shown, len(items) - len(shown)
}
