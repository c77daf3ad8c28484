"""Verifies a digital signature against the certificate that comes with it. No trust chain is checked."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from asn1crypto import algos, cms, core, tsp, x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, padding, rsa, utils
from cryptography.hazmat.primitives.serialization import load_der_public_key

Parts = Sequence[bytes]
"""The signed bytes, which lie on both sides of the signature."""

# What the two libraries raise for a signature that is malformed, or of a kind that they do not know.
UNVERIFIABLE = (ValueError, TypeError, LookupError, AttributeError, UnsupportedAlgorithm)

_HASHES: dict[str, hashes.HashAlgorithm] = {
    "md5": hashes.MD5(),
    "sha1": hashes.SHA1(),
    "sha224": hashes.SHA224(),
    "sha256": hashes.SHA256(),
    "sha384": hashes.SHA384(),
    "sha512": hashes.SHA512(),
    "sha3_256": hashes.SHA3_256(),
    "sha3_384": hashes.SHA3_384(),
    "sha3_512": hashes.SHA3_512(),
}
# Ed448 signatures take this much of SHAKE256, which has no length of its own (RFC 8419).
_SHAKE_BYTES = 64


class State(StrEnum):
    INTACT = "intact"
    BROKEN = "broken"
    WRONG_KEY = "not made with that certificate's key"


class Verification(NamedTuple):
    signer: str
    state: State
    method: str
    timestamp: "Verification | None" = None

    def __str__(self) -> str:
        return f"signed by {self.signer}, {self.state}"


def verify_cms(written: bytes, parts: Parts) -> Verification:
    """A signature or a timestamp in the usual form, that of RFC 5652."""
    return _verify(cms.ContentInfo.load(written)["content"], parts)


def verify_digest(written: bytes, parts: Parts) -> Verification:
    """As `verify_cms`, but with no look at the key or the timestamp."""
    return _verify(cms.ContentInfo.load(written)["content"], parts, digest_only=True)


def verify_pkcs1(written: bytes, certificate_bytes: bytes, parts: Parts) -> Verification:
    """The bare RSA signature of `adbe.x509.rsa_sha1`, which names its hash only inside itself."""
    certificate = x509.Certificate.load(certificate_bytes)
    key = load_der_public_key(certificate.public_key.dump())
    if not isinstance(key, rsa.RSAPublicKey):
        raise TypeError("not an RSA key")
    try:
        recovered = key.recover_data_from_signature(
            core.OctetString.load(written).native, padding.PKCS1v15(), None
        )
    except InvalidSignature:
        return Verification(_holder(certificate), State.WRONG_KEY, "RSA")
    claim = algos.DigestInfo.load(recovered)
    algorithm = _algorithm(claim["digest_algorithm"])
    state = State.INTACT if _digest(algorithm, parts) == claim["digest"].native else State.BROKEN
    return Verification(_holder(certificate), state, f"{algorithm.upper()}, RSA")


def _verify(signed: Any, parts: Parts, *, digest_only: bool = False) -> Verification:
    signer = signed["signer_infos"][0]
    algorithm = _algorithm(signer["digest_algorithm"])
    method = algorithm
    is_intact = True
    wrapper = signed["encap_content_info"]
    if wrapped := b"" if isinstance(wrapper["content"], core.Void) else bytes(wrapper["content"]):
        method, expected = _wrapped_digest(wrapper["content_type"].native, wrapped)
        is_intact = _digest(method, parts) == expected
        parts = [wrapped]
    if attributes := signer["signed_attrs"]:
        (expected,) = _attribute_values(attributes, "message_digest")
        is_intact &= _digest(algorithm, parts) == expected.native
        # They are signed with the tag of a set, in place of the one that they are stored with.
        parts = [b"\x31" + attributes.dump()[1:]]

    certificate = _certificate_of(signer["sid"], signed["certificates"])
    if not is_intact:
        state = State.BROKEN
    elif certificate is None and not attributes:
        raise LookupError("there is neither a key nor a digest to check")
    elif certificate is None or digest_only or _is_made_by(certificate, signer, parts):
        state = State.INTACT
    else:
        state = State.WRONG_KEY if attributes else State.BROKEN  # Without a digest, the two look alike.

    tokens = [] if digest_only else _attribute_values(signer["unsigned_attrs"], "signature_time_stamp_token")
    timestamp = _verify(tokens[0]["content"], [signer["signature"].native]) if tokens else None
    if certificate is None:
        return Verification("someone whose certificate is not included", state, method.upper(), timestamp)
    key = certificate.public_key.algorithm
    return Verification(_holder(certificate), state, f"{method}, {key}".upper(), timestamp)


def _wrapped_digest(content_type: str, wrapped: bytes) -> tuple[str, bytes]:
    """The hash function, and the hash that the signed bytes should have."""
    if content_type != "tst_info":
        return "sha1", wrapped  # As `adbe.pkcs7.sha1` has it.
    imprint = tsp.TSTInfo.load(wrapped)["message_imprint"]
    return _algorithm(imprint["hash_algorithm"]), imprint["hashed_message"].native


def _is_made_by(certificate: Any, signer: Any, parts: Parts) -> bool:
    key: Any = load_der_public_key(certificate.public_key.dump())
    signature, scheme = signer["signature"].native, signer["signature_algorithm"]
    try:
        if isinstance(key, ed25519.Ed25519PublicKey | ed448.Ed448PublicKey):
            key.verify(signature, b"".join(parts))
            return True
        is_pss = _algorithm(scheme) == "rsassa_pss"
        algorithm = _algorithm(
            scheme["parameters"]["hash_algorithm"] if is_pss else signer["digest_algorithm"]
        )
        digest, prehashed = _digest(algorithm, parts), utils.Prehashed(_HASHES[algorithm])
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(
                signature, digest, _pss(scheme["parameters"]) if is_pss else padding.PKCS1v15(), prehashed
            )
        elif isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, digest, ec.ECDSA(prehashed))
        elif certificate.public_key.algorithm == "dsa":  # cryptography is to drop its class.
            key.verify(signature, digest, prehashed)
        else:
            raise TypeError("not a key for signing")
    except InvalidSignature:
        return False
    return True


def _pss(parameters: Any) -> padding.PSS:
    mask_hash = _HASHES[_algorithm(parameters["mask_gen_algorithm"]["parameters"])]
    return padding.PSS(padding.MGF1(mask_hash), parameters["salt_length"].native)


def _algorithm(identifier: Any) -> str:
    return str(identifier["algorithm"].native)


def _digest(algorithm: str, parts: Parts) -> bytes:
    is_shake = algorithm.startswith("shake256")
    hasher: Any = hashlib.new("shake_256" if is_shake else algorithm)
    for part in parts:
        hasher.update(part)
    return bytes(hasher.digest(_SHAKE_BYTES) if is_shake else hasher.digest())


def _attribute_values(attributes: Any, kind: str) -> list[Any]:
    return [attribute["values"][0] for attribute in attributes if attribute["type"].native == kind]


def _certificate_of(identifier: Any, choices: Any) -> Any:
    wanted = identifier.chosen
    for choice in choices:
        if choice.name != "certificate":
            continue
        certificate = choice.chosen
        if identifier.name == "subject_key_identifier":
            is_signer = certificate.key_identifier == wanted.native
        else:
            # `==` on names applies the rules of LDAP, which refuse right-to-left text that ends in a digit.
            is_same_issuer = certificate.issuer.native == wanted["issuer"].native
            is_signer = is_same_issuer and certificate.serial_number == wanted["serial_number"].native
        if is_signer:
            return certificate
    return None


def _holder(certificate: Any) -> str:
    subject, issuer = _name(certificate.subject), _name(certificate.issuer)
    return f"{subject} ({'self-signed' if subject == issuer else f'issued by {issuer}'})"


def _name(name: Any) -> str:
    parts = [name.native.get(key) for key in ("common_name", "organization_name")]
    return ", ".join(str(part) for part in dict.fromkeys(parts) if part) or str(name.human_friendly)
