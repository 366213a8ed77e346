# scripts/package gives it the version, the packager, and a tree of files that are built and stripped already.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

Name: alcove
Version: %{alcove_version}
Release: 1
Summary: Sandboxed plugins for the desktop and for AI agents
License: Apache-2.0
Requires: bubblewrap, ca-certificates, hicolor-icon-theme, xdg-dbus-proxy, xdg-utils
Recommends: git-core, gnome-keyring, gstreamer1-plugin-libav, nodejs >= 20, /usr/bin/Xvfb

%description
%(cat %{_sourcedir}/description)

%install
cp -a %{alcove_tree}/. %{buildroot}

%post -f %{_sourcedir}/postinst

%preun -f %{_sourcedir}/prerm

%files
/usr/bin/*
/usr/share/alcove
/usr/share/applications/*
/usr/share/icons/hicolor/*/apps/*
/usr/share/mime/packages/*
# With their folders, which nothing else owns where that shell is not installed.
/usr/share/bash-completion
/usr/share/fish
/usr/share/zsh
%doc /usr/share/doc/alcove
%doc /usr/share/man/man1/*
%license /usr/share/licenses/alcove
