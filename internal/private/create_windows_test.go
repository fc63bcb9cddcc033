package private

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/sys/windows"
)

func setAccess(t *testing.T, path, sddl string) {
	descriptor, err := windows.SecurityDescriptorFromString(sddl)
	must(t, err)
	list, _, err := descriptor.DACL()
	must(t, err)
	must(t, windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil))
}

func shareWithAll(t *testing.T, path string) { setAccess(t, path, "D:(A;OICI;FA;;;WD)") }

func accessOf(t *testing.T, path string) string {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	must(t, err)
	return descriptor.String()
}

func expectPrivate(t *testing.T, path string) {
	t.Helper()
	access := accessOf(t, path)
	if !regexp.MustCompile(`\(A;`).MatchString(access) || regexp.MustCompile(`;(WD|AU|BU|IU)\)`).MatchString(access) {
		t.Errorf("%s has the access list %s", path, access)
	}
}

// Wine keeps no list but makes one up from the Unix mode, so this one is given as text.
func TestAServiceIsKeptButNoCrowd(t *testing.T) {
	descriptor, err := windows.SecurityDescriptorFromString("O:LSD:(D;;FR;;;BG)(A;;FA;;;WD)(A;ID;FR;;;BU)(A;ID;FR;;;AU)(A;ID;FR;;;NS)")
	must(t, err)
	entries, err := keptEntries(descriptor)
	must(t, err)
	want := []string{"(A;;0x1f01ff;;;S-1-5-19)", "(D;;0x120089;;;S-1-5-32-546)", "(A;;0x120089;;;S-1-5-20)"}
	if !slices.Equal(entries, want) {
		t.Errorf("kept %q", entries)
	}
}

func TestUpdateClosesAFileThatWasOpenToAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	shareWithAll(t, path)
	must(t, Update(path, []byte("new")))
	expectContent(t, path, "new")
	expectPrivate(t, path)
}
