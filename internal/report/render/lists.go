package render

import "slices"

// first returns at most limit items, and how many that leaves out.
func first[T any](items []T, limit int) ([]T, int) {
	limit = min(limit, len(items))
	return items[:limit], len(items) - limit
}

// last returns at most limit items from the end.
func last[T any](items []T, limit int) []T { return items[max(0, len(items)-limit):] }

// trueFirst compares for sorting.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// prefixed is prefix and text, or nothing if there is no text.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
