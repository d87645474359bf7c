//go:build cgo

package token

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/miekg/pkcs11"
)

// A module's state is global to the process, so the mutex serializes its use.
// Modules stay loaded, because some leave threads running that would crash
// after an unload.
var loadedModules = struct {
	sync.Mutex
	modules map[string]*pkcs11.Ctx
}{modules: map[string]*pkcs11.Ctx{}}

// A slot is a reader with a token in it.
type slot struct {
	ctx        *pkcs11.Ctx
	id         uint
	token      pkcs11.TokenInfo
	attributes selector // the attributes that a URI can match
}

// withSlots starts the module at path, passes its tokens to use, and stops it,
// which ends every session.
func withSlots(path string, use func([]slot) error) error {
	loadedModules.Lock()
	defer loadedModules.Unlock()
	runtime.LockOSThread() // A module that shows a dialog expects one thread.
	defer runtime.UnlockOSThread()

	ctx := loadedModules.modules[path]
	if ctx == nil {
		ctx = pkcs11.New(path)
		if ctx == nil {
			return fmt.Errorf("%w in %q: the file is not a PKCS #11 library, is for another architecture, or has a missing dependency", ErrNoModule, path)
		}
		loadedModules.modules[path] = ctx
	}
	if err := ctx.Initialize(); err != nil {
		return fmt.Errorf("the module %q does not start (%w): check its configuration, and that the smart card service runs", path, err)
	}
	defer ctx.Finalize() //nolint:errcheck // the work is done, and the card may be gone
	slots, err := listSlots(ctx)
	if err != nil {
		return fmt.Errorf("the module %q cannot list its readers: %w", path, err)
	}
	return use(slots)
}

func listSlots(ctx *pkcs11.Ctx) ([]slot, error) {
	library, err := ctx.GetInfo()
	if err != nil {
		return nil, err
	}
	ids, err := ctx.GetSlotList(true)
	if err != nil {
		return nil, err
	}
	var slots []slot
	for _, id := range ids {
		reader, readerErr := ctx.GetSlotInfo(id)
		token, tokenErr := ctx.GetTokenInfo(id)
		// A bank card in the next reader, or a blank token, must not hide the others.
		if readerErr != nil || tokenErr != nil || token.Flags&pkcs11.CKF_TOKEN_INITIALIZED == 0 {
			continue
		}
		attributes := selector{
			attrToken: token.Label, attrManufacturer: token.ManufacturerID, attrModel: token.Model, attrSerial: token.SerialNumber,
			attrSlotID: strconv.FormatUint(uint64(id), 10), attrSlotName: reader.SlotDescription, attrSlotManufacturer: reader.ManufacturerID,
			attrLibraryName: library.LibraryDescription, attrLibraryManufacturer: library.ManufacturerID,
			attrLibraryVersion: fmt.Sprintf("%d.%d", library.LibraryVersion.Major, library.LibraryVersion.Minor),
		}
		for name, value := range attributes {
			attributes[name] = unpad(value)
		}
		slots = append(slots, slot{ctx, id, token, attributes})
	}
	return slots, nil
}

// unpad removes trailing spaces, and the zero bytes that some modules pad with.
func unpad(text string) string { return strings.TrimRight(text, " \x00") }

// A session is a read-only connection to a token.
type session struct {
	slot
	handle pkcs11.SessionHandle
}

func (s slot) openSession() (session, error) {
	handle, err := s.ctx.OpenSession(s.id, pkcs11.CKF_SERIAL_SESSION)
	return session{s, handle}, err
}

func (s session) close() { _ = s.ctx.CloseSession(s.handle) } // fails only if the card is gone

// findHandles returns the objects of a class that the session can see.
func (s session) findHandles(class uint) (all []pkcs11.ObjectHandle, err error) {
	if err := s.ctx.FindObjectsInit(s.handle, []*pkcs11.Attribute{pkcs11.NewAttribute(pkcs11.CKA_CLASS, class)}); err != nil {
		return nil, err
	}
	defer s.ctx.FindObjectsFinal(s.handle) //nolint:errcheck // the next call reports a removed card
	for len(all) <= maxObjects {
		more, _, err := s.ctx.FindObjects(s.handle, 64)
		if err != nil || len(more) == 0 {
			return all, err
		}
		all = append(all, more...)
	}
	return nil, fmt.Errorf("the token has more than %d certificates or keys", maxObjects)
}

// readAttribute returns one attribute of o, or nil if o lacks it. Attributes
// are read one at a time, since a missing one fails the whole request.
func (s session) readAttribute(o pkcs11.ObjectHandle, kind uint) ([]byte, error) {
	values, err := s.ctx.GetAttributeValue(s.handle, o, []*pkcs11.Attribute{pkcs11.NewAttribute(kind, nil)})
	switch {
	case hasErrorCode(err, pkcs11.CKR_ATTRIBUTE_TYPE_INVALID, pkcs11.CKR_ATTRIBUTE_SENSITIVE):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return values[0].Value, nil
}

// readObjects reads the objects of a class, and returns them with their handles.
func (s session) readObjects(class uint) ([]object, []pkcs11.ObjectHandle, error) {
	handles, err := s.findHandles(class)
	if err != nil {
		return nil, nil, err
	}
	objects := make([]object, len(handles))
	for i, h := range handles {
		id, err := s.readAttribute(h, pkcs11.CKA_ID)
		if err != nil {
			return nil, nil, err
		}
		label, err := s.readAttribute(h, pkcs11.CKA_LABEL)
		if err != nil {
			return nil, nil, err
		}
		objects[i] = object{id: string(id), label: unpad(string(label))}
		if class == pkcs11.CKO_CERTIFICATE {
			value, err := s.readAttribute(h, pkcs11.CKA_VALUE)
			if err != nil {
				return nil, nil, err
			}
			objects[i].der = unpadDER(value)
		}
	}
	return objects, handles, nil
}

// hasErrorCode reports whether err is one of these PKCS #11 return values.
func hasErrorCode(err error, codes ...pkcs11.Error) bool {
	for _, code := range codes {
		if errors.Is(err, code) {
			return true
		}
	}
	return false
}
