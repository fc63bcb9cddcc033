package private

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// allAccess is FILE_ALL_ACCESS.
const allAccess = windows.STANDARD_RIGHTS_REQUIRED | windows.SYNCHRONIZE | 0x1ff

// crowds are the groups that any user of a machine or a domain may be in.
var crowds = []windows.WELL_KNOWN_SID_TYPE{
	windows.WinWorldSid, windows.WinAuthenticatedUserSid, windows.WinBuiltinUsersSid, windows.WinBuiltinGuestsSid,
	windows.WinInteractiveSid, windows.WinLocalSid, windows.WinNetworkSid, windows.WinAnonymousSid,
	windows.WinAccountDomainUsersSid, windows.WinAccountDomainGuestsSid,
}

func create(path string) (*os.File, error) { return createWith(path, nil) }

// createLike makes a file that is open to the owner of the file old, and to those in its
// access list who are not a crowd.
func createLike(path, old string) (*os.File, error) {
	descriptor, err := windows.GetNamedSecurityInfo(old, windows.SE_FILE_OBJECT,
		windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return nil, &fs.PathError{Op: "read the access list of", Path: old, Err: err}
	}
	entries, err := keptEntries(descriptor)
	if err != nil {
		return nil, err
	}
	return createWith(path, entries)
}

// allow returns an access entry in SDDL.
func allow(who *windows.SID, rights windows.ACCESS_MASK) string {
	return fmt.Sprintf("(A;;%#x;;;%s)", rights, who)
}

func keptEntries(descriptor *windows.SECURITY_DESCRIPTOR) ([]string, error) {
	var entries []string
	if owner, _, _ := descriptor.Owner(); owner != nil && !slices.ContainsFunc(crowds, owner.IsWellKnown) {
		entries = append(entries, allow(owner, allAccess))
	}
	list, _, _ := descriptor.DACL() // a FAT volume has none
	for i := uint16(0); list != nil && i < list.AceCount; i++ {
		var entry *windows.ACCESS_ALLOWED_ACE // a denial has the same layout
		if err := windows.GetAce(list, uint32(i), &entry); err != nil {
			return nil, err
		}
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		switch kind := entry.Header.AceType; {
		case kind == windows.ACCESS_DENIED_ACE_TYPE:
			entries = append(entries, fmt.Sprintf("(D;;%#x;;;%s)", entry.Mask, who))
		case kind == windows.ACCESS_ALLOWED_ACE_TYPE && !slices.ContainsFunc(crowds, who.IsWellKnown):
			entries = append(entries, allow(who, entry.Mask))
		}
	}
	return entries, nil
}

// createWith makes a file that inherits nothing from its folder. It is open to this user,
// and as the entries say.
func createWith(path string, entries []string) (*os.File, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	entries = append(entries, allow(user.User.Sid, allAccess))
	slices.Sort(entries)
	slices.Reverse(entries) // denials come first
	descriptor, err := windows.SecurityDescriptorFromString("D:P" + strings.Join(slices.Compact(entries), ""))
	if err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: descriptor}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	handle, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE,
		&attributes, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// open shares the right to delete, which os.Open does not. A writer holds that right for
// a moment after its file has appeared.
func open(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
