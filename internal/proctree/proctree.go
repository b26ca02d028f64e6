// Package proctree finds the processes that others have started.
package proctree

// Descendants lists those of some processes as they are now, parents before their children.
func Descendants(roots ...int) (found []int) {
	childrenOf := family()
	for _, root := range roots {
		found = append(found, childrenOf(root)...)
	}
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i])...)
	}
	return found
}
