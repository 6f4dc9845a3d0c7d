// Package suggest finds the word that a misspelled one was meant to be.
package suggest

// Closest returns the first of the known words that is the fewest mistakes away, or "" if none is near.
func Closest(word string, known []string) string {
	closest := ""
	tooFar := min(len(word)/4+2, 4)
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= tooFar {
			continue
		}
		if mistakes := Distance(word, candidate); mistakes < tooFar && mistakes < len(word) {
			closest = candidate
			tooFar = mistakes
		}
	}
	return closest
}

// Distance counts the letters to add, drop, change or swap with a neighbor to turn one word into the other.
func Distance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				cost[i][j] = 1 + min(cost[i-2][j-2], cost[i-1][j], cost[i][j-1])
			default:
				cost[i][j] = 1 + min(cost[i-1][j-1], cost[i-1][j], cost[i][j-1])
			}
		}
	}
	return cost[len(a)][len(b)]
}
