<PAMDataset>
  <Metadata>
    <MDI key="geomob_format_version">1</MDI>
  </Metadata>
</PAMDataset>
