package token

// maxObjects bounds the certificates, or the keys, that are read from one token.
const maxObjects = 1024
