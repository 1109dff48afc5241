package vtranslate

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func (s shape) paths(prefix string) (paths []string) {
	if s == nil {
		return []string{prefix}
	}
	for name, below := range s {
		paths = append(paths, below.paths(prefix+"."+name)...)
	}
	return paths
}

// The service's own test holds that table to what placement reads.
func TestTrimmingKeepsTheDocumentedFields(t *testing.T) {
	manual, err := os.ReadFile("../../docs/scheduling.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented, kept []string
	for kind, fields := range snapshotShapes {
		kept = append(kept, fields.paths(kind)...)
		documented = append(documented, kind+".apiVersion", kind+".kind")
	}
	for _, row := range regexp.MustCompile("(?m)^\\| (Namespace|Node|Pod) \\| `(.*)` \\|$").FindAllStringSubmatch(string(manual), -1) {
		for path := range strings.SplitSeq(row[2], "`, `") {
			documented = append(documented, row[1]+"."+strings.ReplaceAll(path, "[*]", ""))
		}
	}
	slices.Sort(documented)
	slices.Sort(kept)
	if !slices.Equal(kept, documented) {
		t.Errorf("kept:       %v\ndocumented: %v", kept, documented)
	}
}
