//! Checks the crate against published answers and against OpenSSL, at its limits, and on damaged input.

use std::{fs, process::Command, sync::LazyLock};

use aws_lc_rs::digest::{SHA256, digest};
use tempfile::TempDir;

use crate::{
    Algorithm, Certificate, Chain, Cipher, Container, Direction,
    ErrorKind::{self, DecryptionFailed, InvalidInput, InvalidKey, PassphraseNeeded, Unsupported},
    Half, Key, Parts, Protection, Result, RsaOperation, RsaPadding, Scheme, agree, export, from_parts, generate,
    import, is_signed_by, rsa, sign, to_parts, unwrap_key, verify, wrap_key,
};

const MESSAGE: &[u8] = b"a message";
const PASSPHRASE: &[u8] = b"secret";

/// Runs `openssl` among these files, and returns its output.
#[track_caller]
fn openssl(arguments: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(directory.path().join(name), content).unwrap();
    }
    let output = Command::new("openssl").args(arguments.split_whitespace()).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "openssl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A private key of each kind, as OpenSSL writes it.
static KEYS: LazyLock<[(Algorithm, Vec<u8>); 7]> = LazyLock::new(|| {
    Algorithm::ALL.map(|algorithm| {
        let kind = match algorithm.ec_width() {
            Some(_) => format!("EC -pkeyopt ec_paramgen_curve:{algorithm}"),
            None => algorithm.to_string(),
        };
        (algorithm, openssl(&format!("genpkey -algorithm {kind}"), &[]))
    })
});

fn pem_of(algorithm: Algorithm) -> &'static [u8] {
    &KEYS.iter().find(|(other, _)| *other == algorithm).unwrap().1
}

fn key_of(algorithm: Algorithm) -> Key {
    import(pem_of(algorithm), None, None).unwrap()
}

/// Runs `openssl` with the key in the file `key`.
#[track_caller]
fn with_key(algorithm: Algorithm, arguments: &str) -> Vec<u8> {
    openssl(arguments, &[("key", pem_of(algorithm)), ("message", MESSAGE)])
}

fn certificate_der() -> Vec<u8> {
    let names = "-subj /O=Example/CN=a.example -addext subjectAltName=DNS:b.example,IP:127.0.0.1";
    let uses = "-addext extendedKeyUsage=serverAuth -addext authorityInfoAccess=OCSP;URI:http://c.example/";
    with_key(Algorithm::P256, &format!("req -x509 -key key -days 2 -set_serial 258 -outform DER {names} {uses}"))
}

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap()
}

fn from_field(algorithm: Algorithm, name: &str, value: Vec<u8>) -> Result<Key> {
    from_parts(&Parts { algorithm, fields: vec![(name.into(), value)] })
}

#[track_caller]
fn refusal<T>(result: Result<T>) -> ErrorKind {
    result.err().expect("the call should be refused").kind
}

#[test]
fn keys_are_read_and_written_as_openssl_does() {
    for algorithm in Algorithm::ALL {
        let key = key_of(algorithm);
        assert_eq!((key.algorithm(), key.half()), (algorithm, Half::Private));
        let mut forms = vec![(Container::Pkcs8, "pkey -in key"), (Container::Spki, "pkey -in key -pubout")];
        forms.extend((algorithm == Algorithm::Rsa).then_some((Container::Pkcs1, "pkey -in key -traditional")));
        forms.extend(algorithm.ec_width().map(|_| (Container::Sec1, "pkey -in key -traditional")));
        for (container, command) in forms {
            let pem = with_key(algorithm, command);
            assert_eq!(export(&key, container, true, None).unwrap(), pem, "{algorithm} {container:?}");
            let der = export(&import(&pem, None, None).unwrap(), container, false, None).unwrap();
            let rebuilt = from_parts(&to_parts(&import(&der, Some(container), None).unwrap()).unwrap()).unwrap();
            assert_eq!(export(&rebuilt, container, true, None).unwrap(), pem, "{algorithm} {container:?}");
        }
    }
}

#[test]
fn openssl_accepts_new_keys() {
    for algorithm in Algorithm::ALL {
        let key = generate(algorithm, 1024, 65537, &mut || true).unwrap();
        let pem = export(&key, Container::Pkcs8, true, None).unwrap();
        let public = openssl("pkey -in key -pubout -outform DER", &[("key", &pem)]);
        assert_eq!((key.algorithm(), public), (algorithm, key.to_der(Half::Public).unwrap()));
    }
    assert!(generate(Algorithm::Rsa, 8192, 65537, &mut || false).is_err());
}

#[test]
fn an_encrypted_key_needs_its_passphrase() {
    let (key, plain) = (key_of(Algorithm::P256), pem_of(Algorithm::P256));
    for options in ["-aes256", "-des3", "-aes128 -traditional", "-des3 -traditional"] {
        let locked = with_key(Algorithm::P256, &format!("pkey -in key -passout pass:secret {options}"));
        assert_eq!(to_parts(&import(&locked, None, Some(PASSPHRASE)).unwrap()).unwrap(), to_parts(&key).unwrap());
        assert_eq!(refusal(import(&locked, None, None)), PassphraseNeeded, "{options}");
        assert_eq!(refusal(import(&locked, None, Some(b"other"))), DecryptionFailed, "{options}");
    }
    let protection = Protection { cipher: "aes-192-cbc".into(), passphrase: PASSPHRASE.into() };
    for container in [Container::Pkcs8, Container::Sec1] {
        let locked = export(&key, container, true, Some(&protection)).unwrap();
        assert_eq!(refusal(import(&locked, None, None)), PassphraseNeeded);
        assert_eq!(openssl("pkey -in key -passin pass:secret", &[("key", &locked)]), plain);
    }
}

#[test]
fn signatures_pass_between_openssl_and_us() {
    let hash = digest(&SHA256, MESSAGE);
    let pss = "-digest sha256 -pkeyopt rsa_padding_mode:pss -pkeyopt rsa_pss_saltlen:20";
    for (algorithm, scheme, options) in [
        (Algorithm::Rsa, Scheme::RsaPkcs1, "-digest sha256"),
        (Algorithm::Rsa, Scheme::RsaPss { salt_length: Some(20) }, pss),
        (Algorithm::P256, Scheme::EcdsaDer, "-digest sha256"),
        (Algorithm::P521, Scheme::EcdsaDer, "-digest sha256"),
        (Algorithm::Secp256k1, Scheme::EcdsaDer, "-digest sha256"),
        (Algorithm::Ed25519, Scheme::Ed25519, ""),
    ] {
        let (name, input) = if scheme == Scheme::Ed25519 { ("", MESSAGE) } else { ("sha256", hash.as_ref()) };
        let (key, command) = (key_of(algorithm), format!("pkeyutl -inkey key -rawin -in message {options}"));
        let theirs = with_key(algorithm, &format!("{command} -sign"));
        assert!(verify(&key, scheme, name, input, &theirs).unwrap(), "{algorithm}");
        assert!(!verify(&key, scheme, name, &[0; 32], &theirs).unwrap(), "{algorithm}");
        assert!((0..theirs.len()).all(|end| !verify(&key, scheme, name, input, &theirs[..end]).unwrap()));
        let ours = sign(&key, scheme, name, input).unwrap();
        let files = [("key", pem_of(algorithm)), ("message", MESSAGE), ("signature", &ours)];
        openssl(&format!("{command} -verify -sigfile signature"), &files);
    }
}

/// Half of P-521's numbers start with a zero byte, which DER drops.
#[test]
fn fixed_signatures_keep_their_leading_zeros() {
    let key = key_of(Algorithm::P521);
    for round in 0..16 {
        let signature = sign(&key, Scheme::EcdsaFixed, "sha256", &[round; 32]).unwrap();
        assert_eq!(signature.len(), 132);
        assert!(verify(&key, Scheme::EcdsaFixed, "sha256", &[round; 32], &signature).unwrap());
    }
    assert!(!verify(&key, Scheme::EcdsaFixed, "sha256", &[0; 32], &[0; 132]).unwrap());
}

#[test]
fn oaep_reads_what_openssl_encrypts_under_the_same_label() {
    let options = "-pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256 -pkeyopt rsa_oaep_label:61";
    let sealed = with_key(Algorithm::Rsa, &format!("pkeyutl -encrypt -inkey key -in message {options}"));
    let open = |padding| rsa(&key_of(Algorithm::Rsa), RsaOperation::PrivateDecrypt, &padding, &sealed);
    let oaep = |label: &[u8]| RsaPadding::Oaep { hash: "sha256".into(), label: label.into() };
    assert_eq!(open(oaep(b"a")).unwrap(), MESSAGE);
    assert_eq!(refusal(open(oaep(b"b"))), DecryptionFailed);
    assert_eq!(refusal(open(oaep(&vec![0; (64 << 10) + 1]))), InvalidInput);
    assert_eq!(refusal(open(RsaPadding::Pkcs1)), Unsupported);
}

#[test]
fn agreement_gives_the_secret_that_openssl_derives() {
    for algorithm in [Algorithm::P256, Algorithm::P384, Algorithm::P521, Algorithm::Secp256k1, Algorithm::X25519] {
        let peer = generate(algorithm, 0, 0, &mut || true).unwrap();
        let public = export(&peer, Container::Spki, true, None).unwrap();
        let files = [("key", pem_of(algorithm)), ("peer", &public)];
        let expected = openssl("pkeyutl -derive -inkey key -peerkey peer", &files);
        assert_eq!(agree(&peer, &key_of(algorithm)).unwrap(), expected, "{algorithm}");
    }
}

#[test]
fn points_that_would_reveal_a_private_key_are_refused() {
    assert_eq!(refusal(agree(&key_of(Algorithm::P256), &key_of(Algorithm::Secp256k1))), InvalidKey);
    let small_order = from_field(Algorithm::X25519, "x", vec![0; 32]).unwrap();
    assert_eq!(refusal(agree(&key_of(Algorithm::X25519), &small_order)), InvalidKey);
    for off_the_curve in [vec![4; 65], vec![0]] {
        assert_eq!(refusal(from_field(Algorithm::P256, "point", off_the_curve)), InvalidKey);
    }
}

fn in_pieces(cipher: &mut Cipher, input: &[u8], tag: Option<&[u8]>) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for piece in input.chunks(7) {
        output.extend(cipher.update(piece)?);
    }
    Ok([output, cipher.finish(tag)?].concat())
}

#[test]
fn plain_ciphers_match_openssl() {
    let (input, iv) = (MESSAGE.repeat(5), [255; 16]);
    for (bits, mode) in [128, 192, 256].into_iter().flat_map(|bits| [(bits, "cbc"), (bits, "ctr")]) {
        let (name, key) = (format!("aes-{bits}-{mode}"), vec![7; bits / 8]);
        let command = format!("enc -{name} -in message -K {} -iv {}", hex::encode(&key), hex::encode(iv));
        let sealed = openssl(&command, &[("message", &input)]);
        for (direction, from, to) in [(Direction::Encrypt, &input, &sealed), (Direction::Decrypt, &sealed, &input)] {
            let mut cipher = Cipher::start(&name, direction, &key, &iv).unwrap();
            assert_eq!(&in_pieces(&mut cipher, from, None).unwrap(), to, "{name}");
        }
    }
}

/// The second test case of GCM's specification.
#[test]
fn gcm_gives_the_published_answer() {
    let mut cipher = Cipher::start("aes-128-gcm", Direction::Encrypt, &[0; 16], &[0; 12]).unwrap();
    assert_eq!(in_pieces(&mut cipher, &[0; 16], None).unwrap(), bytes("0388dace60b6a392f328c2b971b2fe78"));
    assert_eq!(cipher.tag().unwrap(), bytes("ab6e47d42cec13bdf53a67b21257bddf"));
}

#[test]
fn authenticated_ciphers_notice_any_change() {
    for name in ["aes-256-gcm", "chacha20-poly1305"] {
        let start = |direction, data: &[u8]| {
            let mut cipher = Cipher::start(name, direction, &[1; 32], &[2; 12]).unwrap();
            cipher.authenticate(data).unwrap();
            cipher
        };
        let mut cipher = start(Direction::Encrypt, b"header");
        let (sealed, tag) = (in_pieces(&mut cipher, MESSAGE, None).unwrap(), cipher.tag().unwrap());
        assert_eq!(refusal(cipher.update(MESSAGE)), InvalidInput);
        let open = |data, sealed, tag| in_pieces(&mut start(Direction::Decrypt, data), sealed, tag);
        assert_eq!(open(b"header", &sealed, Some(&tag)).unwrap(), MESSAGE);
        assert_eq!(open(b"header", &sealed, Some(&tag[..4])).unwrap(), MESSAGE);
        assert_eq!(refusal(open(b"header", &sealed, Some(&tag[..3]))), InvalidInput);
        assert_eq!(refusal(open(b"header", &sealed, Some(&tag[1..]))), DecryptionFailed);
        assert_eq!(refusal(open(b"header", &sealed, None)), DecryptionFailed);
        assert_eq!(refusal(open(b"header", &sealed[1..], Some(&tag))), DecryptionFailed);
        assert_eq!(refusal(open(b"other", &sealed, Some(&tag))), DecryptionFailed);
    }
}

/// RFC 3394, section 4.1.
#[test]
fn key_wrap_gives_the_published_answer() {
    let (wrapping, key) = (bytes("000102030405060708090a0b0c0d0e0f"), bytes("00112233445566778899aabbccddeeff"));
    let wrapped = bytes("1fa68b0a8112b447aef34bd8fb5a7b829d3e862371d2cfe5");
    assert_eq!(wrap_key(&wrapping, None, &key).unwrap(), wrapped);
    assert_eq!(unwrap_key(&wrapping, None, &wrapped).unwrap(), key);
    assert_eq!(refusal(unwrap_key(&key, None, &wrapped)), DecryptionFailed);
    assert_eq!(refusal(unwrap_key(&wrapping, None, &[])), DecryptionFailed);
}

#[test]
fn a_certificate_has_the_fields_that_openssl_gave_it() {
    let certificate = Certificate::parse(&certificate_der()).unwrap();
    let (fields, key) = (certificate.fields().unwrap(), key_of(Algorithm::P256));
    let pair = |kind: &str, value: &str| (kind.to_owned(), value.to_owned());
    assert_eq!(fields.subject, [[pair("O", "Example")], [pair("CN", "a.example")]]);
    assert_eq!(fields.alternative_names, [pair("DNS", "b.example"), pair("IP Address", "127.0.0.1")]);
    assert_eq!(fields.authority_access, [("OCSP".to_owned(), pair("URI", "http://c.example/"))]);
    assert_eq!(fields.extended_key_usage, ["1.3.6.1.5.5.7.3.1"]);
    assert_eq!((fields.serial_number, (fields.not_after - fields.not_before) / 3600), (vec![1, 2], 48));
    assert_eq!(fields.public_key, key.to_der(Half::Public).unwrap());
    assert!(is_signed_by(&certificate, &key));
    assert!(!is_signed_by(&certificate, &generate(Algorithm::P256, 0, 0, &mut || true).unwrap()));
}

#[test]
fn other_kinds_of_key_are_refused_by_name() {
    for (options, name) in [("ED448", "Ed448"), ("RSA-PSS -pkeyopt rsa_keygen_bits:512", "RSA-PSS")] {
        let error = import(&openssl(&format!("genpkey -algorithm {options}"), &[]), None, None).err().unwrap();
        assert_eq!(error.kind, Unsupported);
        assert!(error.message.contains(name), "{error}");
    }
}

#[test]
fn input_over_a_limit_is_refused() {
    let over = |limit: usize| vec![0; limit + 1];
    let gcm = |iv: &[u8]| Cipher::start("aes-128-gcm", Direction::Encrypt, &[0; 16], iv);
    // OpenSSL would take seconds over a count that is too high, so a smaller one is raised afterwards.
    let mut slow = with_key(Algorithm::P256, "pkcs8 -topk8 -in key -outform DER -passout pass:secret -iter 65536");
    let count = slow.windows(5).position(|field| field == [2, 3, 1, 0, 0]).unwrap();
    slow[count + 2] = 0x7f;
    let errors = [
        import(&slow, Some(Container::Pkcs8), Some(PASSPHRASE)).err(),
        import(&slow, Some(Container::Pkcs8), Some(&over(4096))).err(),
        import(&over(1 << 20), None, None).err(),
        import(&over(12 << 10), Some(Container::Pkcs1), None).err(),
        from_field(Algorithm::Rsa, "n", over(2049)).err(),
        Certificate::parse(&over(256 << 10)).err(),
        sign(&key_of(Algorithm::Ed25519), Scheme::Ed25519, "", &over(32 << 20)).err(),
        gcm(&[0; 12]).unwrap().update(&over(1 << 20)).err(),
        wrap_key(&[0; 16], None, &over((64 << 10) + 7)).err(),
    ];
    for (index, error) in errors.into_iter().enumerate() {
        assert!(error.as_ref().is_some_and(|error| error.message.contains("the limit is")), "{index}: {error:?}");
    }
    assert_eq!(refusal(gcm(&over(1024))), InvalidInput);
    for (bits, exponent, kind) in [(384, 3, InvalidInput), (8320, 3, InvalidInput), (1000, 3, Unsupported)] {
        assert_eq!(refusal(generate(Algorithm::Rsa, bits, exponent, &mut || true)), kind, "{bits}");
    }
    assert_eq!(refusal(generate(Algorithm::Rsa, 1024, 4, &mut || true)), InvalidInput);
}

/// Asserts that `read` accepts the input and none of its beginnings, and then gives it copies with a few bytes changed.
#[track_caller]
fn damage(input: &[u8], read: impl Fn(&[u8]) -> bool) {
    const COPIES: usize = 200;

    assert!(read(input));
    assert_eq!((0..input.len()).find(|end| read(&input[..*end])), None);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..COPIES {
        let mut copy = input.to_vec();
        for _ in 0..random.usize(1..4) {
            copy[random.usize(..input.len())] = random.u8(..);
        }
        read(&copy);
    }
}

#[test]
fn a_damaged_key_is_refused_or_can_be_used() {
    let protection = Protection { cipher: "aes-128-cbc".into(), passphrase: PASSPHRASE.into() };
    let read = |data: &[u8], container| {
        let Ok(key) = import(data, container, Some(PASSPHRASE)) else { return false };
        let rebuilt = from_parts(&to_parts(&key).unwrap()).unwrap();
        assert_eq!((rebuilt.algorithm(), rebuilt.half()), (key.algorithm(), key.half()));
        true
    };
    for key in Algorithm::ALL.map(key_of) {
        for container in [Container::Pkcs8, Container::Spki, Container::Pkcs1, Container::Sec1] {
            let Ok(der) = export(&key, container, false, None) else { continue };
            damage(&der, |data| read(data, Some(container)));
        }
    }
    let locked = |container, as_pem| export(&key_of(Algorithm::P256), container, as_pem, Some(&protection)).unwrap();
    damage(&locked(Container::Pkcs8, false), |data| read(data, Some(Container::Pkcs8)));
    damage(locked(Container::Sec1, true).trim_ascii_end(), |data| read(data, None));
}

#[test]
fn a_damaged_certificate_is_refused_or_has_a_wrong_signature() {
    let (der, key) = (certificate_der(), key_of(Algorithm::P256));
    let original = Certificate::parse(&der).unwrap().fields().unwrap();
    damage(&der, |data| {
        let is_trusted = Chain::parse(data, &[&der]).is_ok_and(|chain| chain.verify([&der[..]].into_iter()).is_ok());
        let Ok(certificate) = Certificate::parse(data) else { return false };
        let Ok(fields) = certificate.fields() else { return false };
        if is_trusted || is_signed_by(&certificate, &key) {
            assert_eq!((&fields.subject, &fields.public_key), (&original.subject, &original.public_key));
        }
        true
    });
}
