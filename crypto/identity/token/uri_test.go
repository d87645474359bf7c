package token

import (
	"maps"
	"strings"
	"testing"
)

var validURIs = map[string]selector{
	"auto":     {},
	" AUTO\n":  {},
	"pkcs11:":  {},
	"pkcs11:?": {},
	"pkcs11:token=alice?module-path=/usr/lib/a.so":      {attrToken: "alice", attrModulePath: "/usr/lib/a.so"},
	"PKCS11:Token=CITIZEN%20CARD;id=%00%fF;":            {attrToken: "CITIZEN CARD", attrID: "\x00\xff"},
	"pkcs11:token=a+b c;serial=;type=cert":              {attrToken: "a+b c", attrSerial: "", attrType: "cert"},
	"pkcs11:object=Cart%C3%A3o%3B?module-name=softhsm2": {attrObject: "Cartão;", attrModuleName: "softhsm2"},
	"pkcs11:slot-id=007;library-version=2":              {attrSlotID: "7", attrLibraryVersion: "2.0"},
	`pkcs11:?module-path=C:\Program Files\a.dll`:        {attrModulePath: `C:\Program Files\a.dll`},
}

func TestParseURI(t *testing.T) {
	for uri, expected := range validURIs {
		if got, err := parseURI(uri); err != nil || !maps.Equal(got, expected) {
			t.Errorf("%q gave %v, %v; expected %v", uri, got, err, expected)
		}
	}
	for uri, expected := range map[string]string{
		"":                                 "auto or",
		"9753":                             "auto or",
		"/usr/lib/opensc-pkcs11.so":        "module-path=",
		"pkcs11:token=a?pin-value=9753":    ErrPINInURI.Error(),
		"pkcs11:token=%;PIN-VALUE=9753":    ErrPINInURI.Error(),
		"pkcs11:?pin-source=file:9753":     ErrPINInURI.Error(),
		"pkcs11:token=a?pin=9753":          `no attribute "pin"`,
		"pkcs11:token=a;9753":              "name=value",
		"pkcs11:tokn=a":                    `no attribute "tokn"`,
		"pkcs11:token=a;token=b":           "twice",
		"pkcs11:token=100%":                "%25",
		"pkcs11:token=a;module-path=/a.so": "after the ?",
		"pkcs11:?token=a":                  "before the ?",
		"pkcs11:slot-id=0x1":               "decimal",
		"pkcs11:type=secret-key":           "private, public or cert",
	} {
		_, err := parseURI(uri)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "9753") {
			t.Errorf("%q gave %v, expected an error with %q and no PIN", uri, err, expected)
		}
	}
}

func FuzzParseURI(f *testing.F) {
	for uri := range validURIs {
		f.Add(uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		s, err := parseURI(uri)
		if err != nil || strings.Contains(strings.ToLower(s.String()), "pin-") {
			return
		}
		if again, err := parseURI(s.String()); err != nil || !maps.Equal(again, s) {
			t.Errorf("%q is written as %s, which reads as %v, %v", uri, s, again, err)
		}
	})
}
