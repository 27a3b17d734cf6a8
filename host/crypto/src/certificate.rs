//! X.509 certificates. AWS-LC reads them, since it accepts the odd serial numbers, dates and names that real ones have.

use std::ffi::{CStr, c_int, c_long};

use aws_lc_sys as sys;

use crate::{
    error::{Error, ErrorKind::InvalidInput, Result, check_length},
    extensions::{self, GeneralName},
    ffi::{Failure, Owned, allocated, check, copy, short_name},
    pem,
};

/// Room for thousands of names.
const MAX_DER_BYTES: usize = 256 << 10;
const MAX_OID_CHARACTERS: usize = 256;

/// Attributes by their short names, such as `CN`, or else their dotted identifiers. An inner list is one relative name.
pub type DistinguishedName = Vec<Vec<(String, String)>>;

pub struct Certificate(Owned<sys::X509>);

#[derive(Debug)]
pub struct CertificateFields {
    pub der: Vec<u8>,
    pub version: u8,
    /// Big-endian, with no sign.
    pub serial_number: Vec<u8>,
    pub subject: DistinguishedName,
    pub issuer: DistinguishedName,
    /// Unix times.
    pub not_before: i64,
    pub not_after: i64,
    /// A SubjectPublicKeyInfo, in DER.
    pub public_key: Vec<u8>,
    pub is_authority: bool,
    pub alternative_names: Vec<GeneralName>,
    pub extended_key_usage: Vec<String>,
    pub authority_access: Vec<(String, GeneralName)>,
    pub crl_distribution_points: Vec<String>,
}

fn unreadable(failure: Failure) -> Error {
    failure.explain(InvalidInput, "the certificate cannot be read as PEM or DER")
}

impl Certificate {
    /// Reads DER, or the first certificate in PEM.
    pub fn parse(data: &[u8]) -> Result<Self> {
        // DER comes first, because a certificate may hold the PEM of another.
        Self::from_der(data).or_else(|error| {
            let block = pem::blocks(data, InvalidInput)?.into_iter().find(pem::is_certificate);
            Self::from_der(block.ok_or(error)?.contents())
        })
    }

    pub fn from_der(der: &[u8]) -> Result<Self> {
        check_length("the certificate", der, MAX_DER_BYTES)?;
        // SAFETY: it returns a new certificate, or null. The input comes with its length.
        let parsed = unsafe { Owned::new(sys::d2i_X509(std::ptr::null_mut(), &mut der.as_ptr(), der.len() as c_long)) };
        parsed.map(Self).map_err(unreadable)
    }

    pub fn fields(&self) -> Result<CertificateFields> {
        let certificate = self.0.as_ptr();
        // SAFETY: the certificate is live, and owns the fields that its getters return, which are never null.
        unsafe {
            let version = sys::X509_get_version(certificate) as u8 + 1;
            let serial_number = bytes_of(sys::X509_get0_serialNumber(certificate));
            Ok(CertificateFields {
                der: allocated(|output| sys::i2d_X509(certificate, output))?,
                version,
                serial_number: if serial_number.is_empty() { vec![0] } else { serial_number },
                subject: read_name(sys::X509_get_subject_name(certificate))?,
                issuer: read_name(sys::X509_get_issuer_name(certificate))?,
                not_before: unix_time(sys::X509_get0_notBefore(certificate))?,
                not_after: unix_time(sys::X509_get0_notAfter(certificate))?,
                public_key: self.public_key()?,
                // AWS-LC also counts any self-signed certificate of version 1, which cannot say what it is.
                is_authority: version == 3 && sys::X509_check_ca(certificate) == 1,
                alternative_names: self.extension(sys::NID_subject_alt_name, extensions::alternative_names)?,
                extended_key_usage: self.extension(sys::NID_ext_key_usage, extensions::extended_key_usage)?,
                authority_access: self.extension(sys::NID_info_access, extensions::authority_access)?,
                crl_distribution_points: self.extension(sys::NID_crl_distribution_points, extensions::crl_locations)?,
            })
        }
    }

    /// Whether the names, key identifiers and key usage let `issuer` be this certificate's issuer.
    pub fn may_be_issued_by(&self, issuer: &Self) -> bool {
        // SAFETY: both are live.
        unsafe { sys::X509_check_issued(issuer.0.as_ptr(), self.0.as_ptr()) == sys::X509_V_OK }
    }

    pub(crate) fn as_ptr(&self) -> *mut sys::X509 {
        self.0.as_ptr()
    }

    pub(crate) fn public_key(&self) -> Result<Vec<u8>> {
        // SAFETY: the certificate is live, and this is an `i2d` function.
        Ok(unsafe { allocated(|output| sys::i2d_X509_PUBKEY(sys::X509_get_X509_PUBKEY(self.0.as_ptr()), output)) }?)
    }

    /// An absent extension is an empty list.
    fn extension<T>(&self, nid: c_int, decode: fn(&[u8]) -> x509_cert::der::Result<Vec<T>>) -> Result<Vec<T>> {
        // SAFETY: the certificate is live, and has an extension at any index that the search returns.
        let der = unsafe {
            let index = sys::X509_get_ext_by_NID(self.0.as_ptr(), nid, -1);
            (index >= 0).then(|| bytes_of(sys::X509_EXTENSION_get_data(sys::X509_get_ext(self.0.as_ptr(), index))))
        };
        der.map_or(Ok(Vec::new()), |der| decode(&der)).map_err(|error| {
            let name = short_name(nid).unwrap_or_default();
            InvalidInput.because(format!("the certificate's extension {name} is malformed: {error}"))
        })
    }
}

/// # Safety
/// `string` is live.
unsafe fn bytes_of(string: *const sys::ASN1_STRING) -> Vec<u8> {
    // SAFETY: a string has as many bytes as its length says.
    unsafe { copy(sys::ASN1_STRING_get0_data(string), sys::ASN1_STRING_length(string) as usize) }
}

/// # Safety
/// `time` is live.
unsafe fn unix_time(time: *const sys::ASN1_TIME) -> Result<i64> {
    let mut seconds = 0;
    // SAFETY: the caller promises it.
    check(unsafe { sys::ASN1_TIME_to_posix(time, &mut seconds) }).map_err(unreadable)?;
    Ok(seconds)
}

/// # Safety
/// `name` is live.
unsafe fn read_name(name: *const sys::X509_NAME) -> Result<DistinguishedName> {
    let (mut relative_names, mut last_set) = (DistinguishedName::new(), None);
    // SAFETY: the name owns an entry at each index below its count, and each entry has a type and a value.
    unsafe {
        for entry in (0..sys::X509_NAME_entry_count(name)).map(|index| sys::X509_NAME_get_entry(name, index)) {
            let value = allocated(|output| sys::ASN1_STRING_to_UTF8(output, sys::X509_NAME_ENTRY_get_data(entry)));
            let value = String::from_utf8_lossy(&value.map_err(unreadable)?).into();
            let attribute = (attribute_name(sys::X509_NAME_ENTRY_get_object(entry)), value);
            let set = Some(sys::X509_NAME_ENTRY_set(entry));
            match relative_names.last_mut().filter(|_| set == last_set) {
                Some(relative_name) => relative_name.push(attribute),
                None => relative_names.push(vec![attribute]),
            }
            last_set = set;
        }
    }
    Ok(relative_names)
}

/// # Safety
/// `object` is live.
unsafe fn attribute_name(object: *const sys::ASN1_OBJECT) -> String {
    // SAFETY: the caller promises it.
    short_name(unsafe { sys::OBJ_obj2nid(object) }).unwrap_or_else(|| {
        let mut dotted = [0u8; MAX_OID_CHARACTERS];
        // SAFETY: the buffer comes with its length.
        unsafe { sys::OBJ_obj2txt(dotted.as_mut_ptr().cast(), dotted.len() as c_int, object, 1) };
        CStr::from_bytes_until_nul(&dotted).unwrap_or_default().to_string_lossy().into()
    })
}
