//! Decodes the certificate extensions that guests are shown.

use x509_cert::{
    der::{Decode, Result},
    ext::pkix::{
        AuthorityInfoAccessSyntax, CrlDistributionPoints, ExtendedKeyUsage, SubjectAltName,
        name::{self, DistributionPointName},
    },
};

/// A name's kind, as OpenSSL prints it, and its value.
pub type GeneralName = (String, String);

pub fn alternative_names(der: &[u8]) -> Result<Vec<GeneralName>> {
    Ok(SubjectAltName::from_der(der)?.0.iter().map(describe).collect())
}

pub fn extended_key_usage(der: &[u8]) -> Result<Vec<String>> {
    Ok(ExtendedKeyUsage::from_der(der)?.0.iter().map(ToString::to_string).collect())
}

pub fn authority_access(der: &[u8]) -> Result<Vec<(String, GeneralName)>> {
    let descriptions = AuthorityInfoAccessSyntax::from_der(der)?.0.into_iter().map(|description| {
        let dotted = description.access_method.to_string();
        let method = match &*dotted {
            "1.3.6.1.5.5.7.48.1" => "OCSP",
            "1.3.6.1.5.5.7.48.2" => "CA Issuers",
            other => other,
        };
        (method.into(), describe(&description.access_location))
    });
    Ok(descriptions.collect())
}

/// The URIs of the certificate's revocation lists.
pub fn crl_locations(der: &[u8]) -> Result<Vec<String>> {
    let names = CrlDistributionPoints::from_der(der)?.0.into_iter().flat_map(|point| match point.distribution_point {
        Some(DistributionPointName::FullName(names)) => names,
        _ => Vec::new(),
    });
    Ok(names.map(|name| describe(&name)).filter(|(kind, _)| kind == "URI").map(|(_, uri)| uri).collect())
}

fn describe(name: &name::GeneralName) -> GeneralName {
    use name::GeneralName::*;

    let (kind, value) = match name {
        DnsName(name) => ("DNS", name.to_string()),
        IpAddress(address) => ("IP Address", ip_address(address.as_bytes())),
        Rfc822Name(address) => ("email", address.to_string()),
        UniformResourceIdentifier(uri) => ("URI", uri.to_string()),
        DirectoryName(name) => ("DirName", name.to_string()),
        RegisteredId(oid) => ("Registered ID", oid.to_string()),
        OtherName(_) => ("othername", "<unsupported>".into()),
        EdiPartyName(_) => ("EdiPartyName", "<unsupported>".into()),
    };
    (kind.into(), value)
}

/// As OpenSSL prints one: IPv6 has capitals, and all its zeros.
fn ip_address(bytes: &[u8]) -> String {
    let group = |pair: &[u8; 2]| format!("{:X}", u16::from_be_bytes(*pair));
    match bytes.len() {
        4 => bytes.iter().map(u8::to_string).collect::<Vec<_>>().join("."),
        16 => bytes.as_chunks().0.iter().map(group).collect::<Vec<_>>().join(":"),
        _ => "<invalid>".into(),
    }
}
