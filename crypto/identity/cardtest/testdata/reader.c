// A PKCS #11 module that passes calls on to SoftHSM, and adds a try counter, a
// PIN pad, the official Portuguese module's dialog and a card that can be pulled
// out. reader.go defines the macros in capitals.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pkcs11go.h"

enum { max_tries = 3 };

static CK_FUNCTION_LIST real, ours;

static void put(const char *path, const char *mode, const char *text) {
	FILE *f = fopen(path, mode);
	if (f) {
		fprintf(f, "%s\n", text);
		fclose(f);
	}
}

static void record(const char *call) { put(STATE "/calls", "a", call); }

static bool pulled(void) { return access(STATE "/pulled", F_OK) == 0; }

static int wrong_tries(void) {
	FILE *f = fopen(STATE "/wrong", "r");
	int n = fgetc(f) - '0';
	fclose(f);
	return n;
}

// check_pin is the card's own check, which counts.
static CK_RV check_pin(const void *pin, size_t len) {
	int wrong = wrong_tries();
	if (wrong >= max_tries)
		return CKR_PIN_LOCKED;
	bool right = len == strlen(PIN) && memcmp(pin, PIN, len) == 0;
	char digit[] = {'0' + (right ? 0 : wrong + 1), 0};
	put(STATE "/wrong", "w", digit);
	return right ? CKR_OK : CKR_PIN_INCORRECT;
}

static CK_RV check_typed(void) {
	return strlen(TYPED) == 0 ? CKR_FUNCTION_CANCELED : check_pin(TYPED, strlen(TYPED));
}

static CK_RV unlock(CK_SESSION_HANDLE s, CK_USER_TYPE role) {
	return real.C_Login(s, role, (CK_UTF8CHAR_PTR)PIN, strlen(PIN));
}

static CK_RV get_slot_list(CK_BBOOL present, CK_SLOT_ID_PTR slots, CK_ULONG_PTR n) {
	if (present && pulled()) {
		*n = 0;
		return CKR_OK;
	}
	return real.C_GetSlotList(present, slots, n);
}

static CK_RV get_token_info(CK_SLOT_ID slot, CK_TOKEN_INFO_PTR info) {
	if (pulled())
		return CKR_TOKEN_NOT_PRESENT;
	CK_RV rv = real.C_GetTokenInfo(slot, info);
	if (PAD || OFFICIAL)
		info->flags |= CKF_PROTECTED_AUTHENTICATION_PATH;
	if (OFFICIAL) { // It reports no tries either.
		info->flags &= ~CKF_LOGIN_REQUIRED;
		return rv;
	}
	int wrong = wrong_tries();
	if (wrong > 0)
		info->flags |= CKF_USER_PIN_COUNT_LOW;
	if (wrong == max_tries - 1)
		info->flags |= CKF_USER_PIN_FINAL_TRY;
	if (wrong >= max_tries)
		info->flags |= CKF_USER_PIN_LOCKED;
	return rv;
}

static CK_RV open_session(CK_SLOT_ID slot, CK_FLAGS flags, CK_VOID_PTR app, CK_NOTIFY notify, CK_SESSION_HANDLE_PTR s) {
	CK_RV rv = real.C_OpenSession(slot, flags, app, notify, s);
	if (rv == CKR_OK && OFFICIAL) // It shows private keys to everyone.
		unlock(*s, CKU_USER);
	return rv;
}

static CK_RV login(CK_SESSION_HANDLE s, CK_USER_TYPE role, CK_UTF8CHAR_PTR pin, CK_ULONG len) {
	if (pulled())
		return CKR_DEVICE_REMOVED;
	record(role == CKU_CONTEXT_SPECIFIC ? "context login" : pin ? "login" : "pad login");
	if (OFFICIAL) // It expects the contactless access number.
		return CKR_PIN_INCORRECT;
	if (PAD != (pin == NULL))
		return CKR_ARGUMENTS_BAD;
	CK_RV rv = PAD ? check_typed() : check_pin(pin, len);
	return rv == CKR_OK ? unlock(s, role) : rv;
}

static CK_RV logout(CK_SESSION_HANDLE s) {
	if (pulled())
		return CKR_DEVICE_REMOVED;
	record("logout");
	return real.C_Logout(s);
}

static CK_RV sign(CK_SESSION_HANDLE s, CK_BYTE_PTR data, CK_ULONG len, CK_BYTE_PTR sig, CK_ULONG_PTR sig_len) {
	if (sig == NULL) // Only the length is asked for.
		return real.C_Sign(s, data, len, sig, sig_len);
	if (OFFICIAL) {
		record("dialog");
		CK_RV rv = check_typed();
		if (rv != CKR_OK)
			return rv;
	}
	record("sign");
	if (PULL_WITH) {
		put(STATE "/pulled", "w", "");
		return PULL_WITH;
	}
	return real.C_Sign(s, data, len, sig, sig_len);
}

CK_RV C_GetFunctionList(CK_FUNCTION_LIST_PTR_PTR list) {
	void *softhsm = dlopen(SOFTHSM, RTLD_NOW);
	CK_FUNCTION_LIST_PTR theirs;
	((CK_C_GetFunctionList)dlsym(softhsm, "C_GetFunctionList"))(&theirs);
	ours = real = *theirs;
	ours.C_GetSlotList = get_slot_list;
	ours.C_GetTokenInfo = get_token_info;
	ours.C_OpenSession = open_session;
	ours.C_Login = login;
	ours.C_Logout = logout;
	ours.C_Sign = sign;
	*list = &ours;
	return CKR_OK;
}
